"""What is timed, and the targets. This module stays light: see `runner`."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any, NamedTuple

UNITS = {
    "yardsticks": "yardsticks",
    "p99_yardsticks": "yardsticks at the 99th percentile",
    "wall_s": "s",
    "peak_mb": "MB",
    "speed_up": "times as fast",
    "growth": "times the cost",
    "kept_bytes": "bytes kept for each step",
}


class Goal(NamedTuple):
    figure: str  # a key of UNITS
    bound: float

    @property
    def is_minimum(self) -> bool:
        return self.figure == "speed_up"

    def met(self, value: float) -> bool:
        return value >= self.bound if self.is_minimum else value <= self.bound


@dataclass(frozen=True)
class Case:
    """A function of `calls` with its arguments, or else a `command` line.

    In a command, `{photo:320:240}` stands for the path from that method of `Material`.
    """

    name: str
    call: str = ""
    arguments: Mapping[str, Any] = field(default_factory=dict)
    command: str = ""
    targets: tuple[Goal, ...] = ()
    full_only: bool = False
    runs: int = 1  # of a command; the quickest counts, since the first may have to compile
    cold: bool = False
    # An earlier case, which gives the figures `speed_up` and `growth`, and compiles for this one.
    against: str = ""


def _call(name: str, call: str, full: bool = False, against: str = "", **settings: Any) -> Case:
    targets = tuple(Goal(key, settings.pop(key)) for key in UNITS if key in settings)
    return Case(name, call, settings, "", targets, full, against=against)


def _command(name: str, command: str, full: bool = False, **settings: Any) -> Case:
    targets = tuple(Goal(key, settings.pop(key)) for key in UNITS if key in settings)
    return Case(f"$ {name}", "", {}, command, targets, full, **settings)


HUGE, HD = (6000, 4000), (1280, 720)
SHORT_PATHS, DENSITY = "Scene.sample, 1,000 x 10 fixations", "Scene.log_density after 10 fixations"
ONE_JOB, SMALL_SCORE = "simulate 500 images, 1 job", "score 10 images"
SMALL_FIT, FIT = "fit 20 images", "fit a whole data set"
SMALL_COMPARISON, COMPARISON = (f"compare {n} images, with report" for n in (50, 507))
CASES = (
    _call("simulate 800x600, 15 x 10 fixations", "simulate", yardsticks=1.7, peak_mb=500),
    _call("simulate 320x240", "simulate", size=(320, 240)),
    _call("simulate 24 megapixels", "simulate", size=HUGE),
    _call("simulate 1 observer", "simulate", True, observers=1),
    _call("simulate 10,000 observers", "simulate", True, observers=10_000),
    _call("simulate a search for a cue", "search"),
    _call(SHORT_PATHS, "sample", observers=1000, fixations=10, yardsticks=4),
    _call(
        "Scene.sample, 1 x 10,000 fixations",
        "sample",
        against=SHORT_PATHS,
        observers=1,
        fixations=10_000,
        growth=1.2,
    ),
    _call("paper model, a fixation", "foveated_fixation", yardsticks=0.3, peak_mb=500),
    _call(DENSITY, "log_density", yardsticks=0.3),
    _call("Scene.log_density on the grid", "log_density", against=DENSITY, on_grid=True, growth=1),
    _call("Scanpaths.samples, a sample", "samples", True),
    _call("saliency_map 800x600", "saliency_map", yardsticks=20, peak_mb=500),
    _call("saliency_map 24 megapixels", "saliency_map", True, size=HUGE),
    _call("find_text 1280x720", "find_text", size=HD, yardsticks=5),
    _call("find_text 24 megapixels", "find_text", True, size=HUGE),
    _call("Observer.step 1280x720", "step", yardsticks=0.5, p99_yardsticks=1.6),
    _call(
        "Observer.step, turning head",
        "step",
        True,
        turning=True,
        yardsticks=1.3,
        p99_yardsticks=2.7,
    ),
    _call("Observer.step 160x120, memory traced", "step_memory", True, kept_bytes=100),
    _call("video 1280x720, 15 observers, a frame", "video", True),
    _call("multimatch, a pair; peer: multimatch-gaze", "multimatch", speed_up=20),
    _call("read_recordings, a minute of samples", "read_recordings", True, seconds=60),
    _call("simulate_like 20 images", "simulate_like", True, images=20),
    _call(SMALL_SCORE, "score", True, images=10),
    _call("compare 50 images", "compare", images=50),
    _call(SMALL_FIT, "fit", True, images=20),
    _command("--help", "--help", runs=3, wall_s=0.3),
    _command(
        "simulate 800x600, first run",
        "simulate {photo} -o o.csv",
        cold=True,
        yardsticks=630,
        wall_s=15,
    ),
    _command("simulate 800x600", "simulate {photo} -o o.csv", runs=3, wall_s=1.5, peak_mb=500),
    _command(
        "simulate, paper model",
        "simulate {photo} -o o.csv --model paper",
        True,
        runs=2,
        peak_mb=500,
    ),
    _command("simulate 24 megapixels", "simulate {photo:6000:4000} -o o.csv", True),
    _command("simulate 10,000 observers", "simulate {photo} -o o.csv --observers 10000", True),
    _command("simulate 10,000 fixations", "simulate {photo} -o o.csv --fixations 10000", True),
    _command("simulate --cue", "simulate {photo} -o o.csv --cue {cue}", True, runs=2),
    _command("simulate --like 50 images", "simulate --like {dataset:50} -o o.csv --jobs 1", True),
    _command("simulate --plot", "simulate {photo} -o o.csv --plot figs", True),
    _command("simulate 5 s of 1280x720", "simulate {video:150} -o o.csv", True, runs=2),
    _command(ONE_JOB, "simulate {photos:500} -o o.csv --jobs 1", True),
    _command(
        "simulate 500 images, 2 jobs",
        "simulate {photos:500} -o o.csv --jobs 2",
        True,
        against=f"$ {ONE_JOB}",
        speed_up=1.7,
    ),
    # At this rate, a million take three minutes.
    _command(
        "simulate 200,000 scanpaths, 2 jobs",
        "simulate {photos:100} -o o.parquet --observers 2000 --fixations 10 --jobs 2",
        True,
        wall_s=36,
        peak_mb=1000,
    ),
    _command("demo", "demo", True),
    _command("model", "model human", True),
    _command("saliency 800x600", "saliency {photo} -o maps", True, runs=2, peak_mb=500),
    _command("find-text 1280x720", "find-text {photo:1280:720} -o o.csv", True, runs=2),
    _command("replay 100 steps of 1280x720", "replay {log:100}", True),
    _command("convert 10 s of samples", "convert {recording:10} -o o.csv", True, runs=2),
    _command("convert an hour of samples", "convert {recording:3600} -o o.csv", True),
    _command("score 50 images", "score {dataset:50}", True, against=SMALL_SCORE),
    _command(SMALL_COMPARISON, "compare {table:50:0} {dataset:50} --report o.html", True, runs=2),
    _command(
        COMPARISON,
        "compare {table:507:0} {dataset:507} --report o.html",
        True,
        against=f"$ {SMALL_COMPARISON}",
        wall_s=30,
        peak_mb=1000,
    ),
    _command(
        "compare 1,521 images, with report",
        "compare {table:1521:0} {dataset:1521} --report o.html",
        True,
        against=f"$ {COMPARISON}",
        growth=3.3,
    ),
    _command(FIT, "fit {study} -o o.model", True, against=SMALL_FIT, yardsticks=4000),
)
