"""Scores of search: how soon targets are found, on which images, and by how straight a path."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from gazeforage.evaluation.recordings.datasets import Dataset
from gazeforage.evaluation.recordings.formats.recording import SCANPATH
from gazeforage.evaluation.recordings.targets import BOX, saccades_allowed
from gazeforage.stopping import MARGIN_DEG

if TYPE_CHECKING:
    from matplotlib.figure import Figure

SHOWN_SACCADES = (2, 4, 8, 12)
MOST_SACCADES = 50
FEWEST_IMAGES, SPLITS = 3, 20


@dataclass(frozen=True)
class SearchScores:
    """A column, or an entry, for each set. That of the people comes last.

    `found` is the share of searches that had found the target, by the number of saccades.
    `by_image` is the share that found it within the people's limits, and `agreement` its
    correlation with theirs; for the people, that of one half of them with the other.
    `efficiency` is the mean, over finds, of the straight distance over the path's length.
    """

    found: pd.DataFrame
    by_image: pd.DataFrame
    agreement: pd.Series
    efficiency: pd.Series

    @property
    def largest_gap(self) -> pd.Series:
        """The most by which each set's `found` differs from the people's, at `SHOWN_SACCADES`."""
        shown = self._shown
        return shown.iloc[:, :-1].sub(shown.iloc[:, -1], axis=0).abs().max()

    def table(self) -> pd.DataFrame:
        """As text, with a row for each score."""
        rows = {f"found by {count} saccades": shares for count, shares in self._shown.iterrows()}
        rows |= {
            "largest gap to people": self.largest_gap,
            "agreement on hard images": self.agreement,
            "path efficiency": self.efficiency,
        }
        scores = pd.DataFrame(rows).T[self.found.columns]
        return scores.map(lambda value: f"{value:.2f}" if np.isfinite(value) else "")

    def to_dict(self) -> dict[str, Any]:
        return {
            name: {
                "found_by_saccades": {str(count): share for count, share in shares.items()},
                "largest_gap": self.largest_gap.get(name),
                "image_correlation": self.agreement[name],
                "path_efficiency": self.efficiency[name],
                "found_by_image": self.by_image[name].to_dict(),
            }
            for name, shares in self.found.items()
        }

    def draw(
        self, figure: "Figure", styles: Mapping[str, Any], label: Callable[[str], str]
    ) -> None:
        """The curves, and each image's share against the people's."""
        figure.set_size_inches(7.2, 3)
        curves, images = figure.subplots(1, 2)
        people = self.by_image.iloc[:, -1]
        for name, shares in self.found.items():
            curves.plot(shares.index, shares, label=label(str(name)), **styles[str(name)])
            if name != people.name:
                images.scatter(people, self.by_image[name], s=14, color=styles[str(name)]["color"])
        curves.set(xlabel="Saccades", ylabel="Share of targets found", ylim=(0, 1))
        curves.xaxis.get_major_locator().set_params(integer=True)
        curves.legend(frameon=False)
        images.axline((0, 0), slope=1, color="0.7", linewidth=0.8)
        images.set(xlabel="People's share found on an image", ylabel="Simulated share")

    @property
    def _shown(self) -> pd.DataFrame:
        last = self.found.index[-1]
        return self.found.loc[sorted({min(count, last) for count in SHOWN_SACCADES})]


def score_searches(
    sets: Mapping[str, Dataset], people: Dataset, name: str, images: pd.Index
) -> SearchScores | None:
    """Score sets that are in the people's pixels, on those of the images that have a target's box.

    `name` is what the people are called. Without any such image, the result is None.
    """
    boxes = people.targets[BOX].dropna()
    boxes = boxes[boxes.index.isin(images)].astype(float)
    if boxes.empty:
        return None
    finds = {
        label: _first_finds(one, people, boxes) for label, one in {**sets, name: people}.items()
    }
    recorded = finds[name]
    longest = min(recorded["saccades"].max(), recorded["allowed"].max(), MOST_SACCADES)
    counts = range(1, int(max(longest, 1)) + 1)
    found = {
        label: [(one["found_at"] <= count)[one["allowed"] >= count].mean() for count in counts]
        for label, one in finds.items()
    }
    # Without a limit nearly all find the target, so images are told apart by who is quick.
    usual = recorded["found_at"].median() if np.isinf(recorded["allowed"]).all() else np.inf
    recorded["limit"] = recorded["allowed"].clip(None, usual)
    by_image = pd.DataFrame({label: _shares(one, recorded) for label, one in finds.items()})
    agreement = {label: _correlation(by_image[label], by_image[name]) for label in sets}
    return SearchScores(
        pd.DataFrame(found, counts),
        by_image,
        pd.Series(agreement | {name: _split_half(recorded)}),
        pd.Series({label: one["efficiency"].mean() for label, one in finds.items()}),
    )


def _first_finds(dataset: Dataset, people: Dataset, boxes: pd.DataFrame) -> pd.DataFrame:
    """A row for each scanpath on an image that has one of the `boxes`.

    It has `image`, `person`, its count of `saccades`, those `allowed`, those after which the target
    was fixated (`found_at`, or infinity), and the `efficiency` of the path until then.
    """
    rows = dataset.fixations.assign(person=dataset.people().to_numpy())
    rows = rows[rows["image"].isin(boxes.index)].reset_index(drop=True)
    path = rows.groupby(SCANPATH, sort=False).ngroup()
    points, box = rows[["x", "y"]].to_numpy(float), boxes.loc[rows["image"]].to_numpy()
    margin = MARGIN_DEG * people.images.loc[rows["image"], ["pixels_per_degree"]].to_numpy(float)
    hit = ((box[:, :2] - margin <= points) & (points <= box[:, 2:] + margin)).all(axis=1)
    hit &= rows["index"].to_numpy() > 0

    first = (path != path.shift()).to_numpy()
    starts = np.where(
        (rows["index"] == 0).to_numpy()[:, None], points, people.starts(rows["image"])
    )
    before = np.where(first[:, None], starts, np.roll(points, 1, axis=0))
    travelled = pd.Series(np.hypot(*(points - before).T)).groupby(path).cumsum()
    straight = np.hypot(*(points - starts[first][path]).T)
    rows["found_at"] = np.where(hit, rows["index"], np.inf)
    rows["efficiency"] = (straight / travelled.where(travelled > 0)).where(hit)
    finds = rows.groupby(SCANPATH, sort=False, as_index=False).agg(
        person=("person", "first"),
        saccades=("index", "max"),
        found_at=("found_at", "min"),
        efficiency=("efficiency", "first"),
    )
    limits = dataset.trials[SCANPATH].assign(allowed=saccades_allowed(dataset.trials))
    return finds.merge(limits)


def _shares(finds: pd.DataFrame, recorded: pd.DataFrame) -> pd.Series:
    """By image. A set without limits of its own is held to each of the people's in turn."""
    if np.isinf(finds["allowed"]).all():
        finds = finds[["image", "found_at"]].merge(recorded[["image", "limit"]])
        return (finds["found_at"] < finds["limit"] + 1).groupby(finds["image"]).mean()
    return np.isfinite(finds["found_at"]).groupby(finds["image"]).mean()


def _correlation(first: pd.Series, second: pd.Series) -> float:
    both = pd.concat([first, second], axis=1).dropna()
    if len(both) < FEWEST_IMAGES or (both.nunique() < 2).any():
        return np.nan
    return float(np.corrcoef(both.to_numpy(float).T)[0, 1])


def _split_half(recorded: pd.DataFrame) -> float:
    rng, people = np.random.default_rng(0), recorded["person"].unique()
    values = []
    for _ in range(SPLITS):
        half = recorded["person"].isin(people[rng.permutation(len(people))[::2]])
        values.append(_correlation(*(_shares(recorded[part], recorded) for part in (half, ~half))))
    return float(pd.Series(values).mean())
