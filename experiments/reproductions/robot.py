"""How long a pan-tilt head takes to find text, with our models and with blind scanning."""

import importlib
import runpy
import sys
import traceback
from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import dataclass
from itertools import cycle, islice
from pathlib import Path
from typing import Any

import numpy as np
from matplotlib.figure import Figure
from numpy.typing import NDArray

from gazeforage.experiments.text.boxes import read_text_set
from gazeforage.model import ModelLike, load_model
from gazeforage.perception.images import read_image
from gazeforage.robot.head import SimulatedHead
from gazeforage.robot.hunt import (
    Hunt,
    HuntRules,
    ModelPolicy,
    Policy,
    RandomPolicy,
    RasterPolicy,
    street_hunt,
)
from gazeforage.settings import whole_number

PHOTOGRAPH_SPAN_DEG = 120.0
RASTER, RANDOM = "raster scan", "random looks"
RESAMPLES = 2000
WORTH_DRAWING_S = 5.0  # the paths drawn are from the first scene that took the raster so long
_COLOURS = ("#D55E00", "#E69F00", "#0072B2", "#777777", "#009E73", "#CC79A7", "#56B4E9", "#000000")
MOST_OWN_POLICIES = 4
POLICY_FORM = (
    "A policy is made as NAME(head, rules, seed), and then called with (view, time, pose) for "
    "each (pan, tilt) to command"
)

Doubles = NDArray[np.float64]
# Makes the policy of one search, from its head, its rules and a seed.
PolicyMaker = Callable[[SimulatedHead, HuntRules, int], Policy]


@dataclass(frozen=True)
class SearchTimes:
    """Each policy's seconds on each scene (infinite if it failed), and its path on one."""

    seconds: dict[str, Doubles]
    number: int
    hunt: Hunt
    paths: dict[str, Doubles]
    commands: int

    def to_dict(self) -> dict[str, Any]:
        """A failure counts as the time limit. Intervals are 95%, from resampling the scenes."""
        limit_s, scenes = self.hunt.rules.limit_s, len(self.seconds[RASTER])
        picks = np.random.default_rng(0).integers(scenes, size=(RESAMPLES, scenes))
        raster, policies = self.seconds[RASTER].clip(0, limit_s), {}
        for name, seconds in self.seconds.items():
            capped = seconds.clip(0, limit_s)
            ratios = capped[picks].mean(1) / raster[picks].mean(1)
            policies[name] = {
                "found": float(np.isfinite(seconds).mean()),
                "median_s": float(np.median(capped)),
                "mean_s": float(capped.mean()),
                "mean_over_raster": float(capped.mean() / raster.mean()),
                "interval": np.quantile(ratios, [0.025, 0.975]).tolist(),
            }
        return {
            "scenes": scenes,
            "limit_s": limit_s,
            "commands": self.commands,
            "policies": policies,
        }

    def __str__(self) -> str:
        summary, width = self.to_dict(), max(map(len, self.seconds))
        lines = [f"{'':{width}}  found  median s  mean s  mean over raster's [95% interval]"]
        for name, row in summary["policies"].items():
            low, high = row["interval"]
            lines.append(
                f"{name:{width}}  {row['found']:5.0%}  {row['median_s']:8.1f}  {row['mean_s']:6.1f}"
                f"  {row['mean_over_raster']:.2f} [{low:.2f}, {high:.2f}]"
            )
        lines.append(
            f"\n{summary['scenes']} scenes; a search that fails counts as {summary['limit_s']:g} s."
            f" The head refuses a pose outside its limits, and took all {self.commands:,} commands."
        )
        return "\n".join(lines)

    def figure(self) -> Figure:
        across, down = self.hunt.head.span_deg
        paths_in = min(1.2 * across / down + 0.8, 6.5)
        figure = Figure((5 + max(paths_in, 3.6), 1.6 * len(self.paths)), layout="constrained")
        panels = figure.subplot_mosaic(
            [["curves", name] for name in self.paths], width_ratios=[5, paths_in]
        )
        curves, limit_s = panels["curves"], self.hunt.rules.limit_s
        for (name, seconds), colour in zip(self.seconds.items(), _COLOURS, strict=False):
            times = np.concatenate([[0], np.sort(seconds[np.isfinite(seconds)]), [limit_s]])
            shares = (seconds <= times[:, None]).mean(1)
            curves.step(times, 100 * shares, where="post", color=colour, label=name)
            self._draw_path(panels[name], name, colour)
        curves.set(xlabel="Time (s)", ylabel="Scenes with text found (%)")
        curves.set(xlim=(0, limit_s), ylim=(0, 101))
        curves.spines[["top", "right"]].set_visible(False)
        curves.legend(loc="lower right", frameon=False)
        panels[name].set_xlabel("Pan (degrees); circles mark the text")
        return figure

    def _draw_path(self, panel: Any, name: str, colour: str) -> None:
        (across, down), path = self.hunt.head.span_deg / 2, self.paths[name]
        panel.imshow(self.hunt.head.world, extent=(-across, across, -down, down), alpha=0.45)
        seams = np.flatnonzero(np.abs(np.diff(path[:, 0])) > 180) + 1
        panel.plot(*np.insert(path, seams, np.nan, axis=0).T, color=colour, linewidth=1.2)
        panel.plot(*path[0], "s", color=colour)
        panel.plot(*self.hunt.targets.T, "o", markersize=11, fillstyle="none", color="black")
        seconds = self.seconds[name][self.number]
        took = f"{seconds:.1f} s" if np.isfinite(seconds) else "not found"
        panel.set_title(
            f"Scene {self.number + 1}, {name}: {took}", fontsize=9, loc="left", parse_math=False
        )
        panel.set(xlim=(-across, across), ylim=(-down, down), ylabel="Tilt")


def reproduce(
    folder: Path | None = None,
    model: ModelLike = "text",
    scenes: int = 50,
    seed: int = 0,
    limit_s: float = 40.0,
    on_progress: Callable[[int, int], None] = lambda done, total: None,
    *,
    policies: Mapping[str, PolicyMaker] | None = None,
) -> SearchTimes:
    """On made-up streets, or on the photographs of a scene-text data set.

    All policies start from the same pose in each scene. `policies` are your own, by name: each
    is called as `maker(head, rules, seed)` at the start of a search, and returns a `Policy`.
    """
    scenes, model = whole_number("scenes", scenes, 1), load_model(model)
    rng, rules = np.random.default_rng(whole_number("seed", seed, 0)), HuntRules(limit_s=limit_s)
    makers: dict[str, PolicyMaker] = {
        f"{model.name} model": lambda head, _, n: ModelPolicy(head, model, n),
        "without world-fixed inhibition": lambda head, _, n: ModelPolicy(
            head, model, n, memory_s=0
        ),
        RASTER: lambda head, rules, _: RasterPolicy(head, rules),
        RANDOM: RandomPolicy,
    }
    own = dict(policies or {})
    if len(own) > MOST_OWN_POLICIES or own.keys() & makers.keys():
        raise ValueError(
            f"give up to {MOST_OWN_POLICIES} policies, named other than {', '.join(makers)}"
        )
    makers |= own
    seconds, trails, commands = {name: np.zeros(scenes) for name in makers}, {}, 0
    shown: tuple[int, Hunt, dict[str, Doubles]] | None = None
    for number, hunt in enumerate(islice(_hunts(folder, rng, rules), scenes)):
        start, policy_seed = hunt.random_start(rng), int(rng.integers(2**31))
        for name, maker in makers.items():
            hunt.reset(start)
            try:
                seconds[name][number] = hunt.run(maker(hunt.head, rules, policy_seed))
            except (ValueError, TypeError) as error:
                file, line, *_ = traceback.extract_tb(error.__traceback__)[-1]
                raise ValueError(
                    f"the policy {name!r} failed in scene {number + 1}, at line {line} of "
                    f"{Path(file).name}: {error}. {POLICY_FORM}"
                ) from error
            commands += len(hunt.path) - 1
            trails[name] = np.array(hunt.path)
        if shown is None or seconds[RASTER][shown[0]] < WORTH_DRAWING_S:
            shown = number, hunt, dict(trails)
        on_progress(number + 1, scenes)
    assert shown is not None
    return SearchTimes(seconds, *shown, commands)


def load_policies(references: Iterable[str]) -> dict[str, PolicyMaker]:
    """Run the user's code that each FILE.py:NAME or MODULE:NAME names, and take NAME from it."""
    makers = {}
    for reference in references:
        source, _, name = reference.rpartition(":")
        if not (source and name.isidentifier()):
            raise ValueError(f"a policy is given as FILE.py:NAME or MODULE:NAME; got {reference!r}")
        if source.endswith(".py"):
            sys.path.append(str(Path(source).absolute().parent))  # for the files that it imports
            defined = runpy.run_path(source)
        else:
            defined = vars(importlib.import_module(source))
        if not callable(defined.get(name)):
            raise ValueError(f"{source} has no class or function {name}. {POLICY_FORM}")
        makers[reference if name in makers else name] = defined[name]
    return makers


def _hunts(folder: Path | None, rng: np.random.Generator, rules: HuntRules) -> Iterator[Hunt]:
    while folder is None:
        yield street_hunt(rng, rules)
    if not (photographs := [image for image in read_text_set(folder) if len(image.words)]):
        raise ValueError(f"{folder} has no image with a legible word; check its boxes.csv")
    for photograph in cycle(photographs):
        image = read_image(photograph.path)
        span_deg = PHOTOGRAPH_SPAN_DEG * image.shape[1] / max(image.shape[:2])
        head = SimulatedHead(image, span_deg=span_deg)
        yield Hunt(head, head.angles_of(photograph.words.mean(axis=1)), rules)
