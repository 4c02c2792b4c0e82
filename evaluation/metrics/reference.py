"""The human scanpaths that every set is scored against, and the image-blind baseline."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from gazeforage.evaluation.metrics.bootstrap import Draws, redraw
from gazeforage.evaluation.metrics.clusters import cluster_centres
from gazeforage.evaluation.metrics.measures import ScanpathArrays

ByImage = list[tuple[np.ndarray, np.ndarray]]  # for each image, the scanpaths of either side


@dataclass(frozen=True)
class HumanReference:
    """The human scanpaths and each image's size in degrees (NaN if unknown).

    Unless `paired`, other sets have images of their own, and only pooled statistics exist.
    """

    paths: ScanpathArrays
    sizes_deg: np.ndarray
    paired: bool
    seed: int

    def random(self, purpose: int) -> np.random.Generator:
        """Each statistic has its own stream, so that a set's scores do not depend on other sets."""
        return np.random.default_rng([self.seed, purpose])

    def by_image(self, candidates: ScanpathArrays) -> ByImage:
        if not self.paired:
            return []
        count = len(self.sizes_deg)
        return list(zip(candidates.by_image(count), self.paths.by_image(count), strict=True))

    def draws(self, paths: ScanpathArrays) -> Draws:
        """The bootstrap of a set's scanpaths: shared images, and its own observers."""
        is_human = paths is self.paths
        images = self._redrawn_images
        if not (self.paired or is_human):
            images = redraw(paths.image.max() + 1, self.random(10))
        people = redraw(paths.person.max() + 1, self.random(11 if is_human else 12))
        return Draws(((paths.image, images), (paths.person, people)))

    def image_draws(self) -> Draws:
        """The same bootstrap, for scores that each image has once."""
        return Draws(((np.arange(len(self.sizes_deg) * self.paired), self._redrawn_images),))

    @cached_property
    def clusters(self) -> list[np.ndarray]:
        """The centres of the fixated places on each image."""
        rows = (self.paths.rows(theirs) for _, theirs in self.by_image(self.paths))
        return [cluster_centres(self.paths.points_deg[r], self.paths.joined[r]) for r in rows]

    @cached_property
    def _redrawn_images(self) -> np.ndarray:
        return redraw(len(self.sizes_deg), self.random(5))


def blind_paths(
    everyone: ScanpathArrays, sizes_deg: np.ndarray, reference: HumanReference
) -> ScanpathArrays:
    """For each human scanpath, one that was recorded on another image, stretched to fit.

    `everyone` numbers its images as the reference does, and may have more, of `sizes_deg`. With
    a single image there is nothing to borrow, and points are drawn evenly over it.
    """
    human, rng = reference.paths, reference.random(0)
    order = np.argsort(everyone.image, kind="stable")
    low, high = (np.searchsorted(everyone.image[order], human.image, s) for s in ("left", "right"))
    others = len(everyone) - (high - low)
    if not others.all():
        corners = np.array([[0, 0], sizes_deg[0]])
        if np.isnan(corners).any():
            corners = np.quantile(human.points_deg, [0, 1], axis=0)
        points = rng.uniform(corners[0], corners[1], human.points_deg.shape)
        return replace(human, points_deg=points, duration_ms=rng.permutation(human.duration_ms))
    drawn = rng.integers(others)
    borrowed = everyone.take(order[drawn + (drawn >= low) * (high - low)])
    stretch = np.nan_to_num(sizes_deg[human.image] / sizes_deg[borrowed.image], nan=1.0)
    points = borrowed.points_deg * stretch[borrowed.owner]
    return replace(borrowed, points_deg=points, image=human.image)
