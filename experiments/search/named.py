"""How soon a thing that is named by a word is fixated, beside how soon free viewing meets it."""

from collections.abc import Callable, Iterable
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

from gazeforage.guidance.fixations import positions
from gazeforage.perception.targets.target import NAMED
from gazeforage.scene import Scene
from gazeforage.stopping import MARGIN_DEG, within

if TYPE_CHECKING:
    from gazeforage.experiments.search.instances import Instance

SACCADES, OBSERVERS = 6, 30


def shares_fixated(
    instances: Iterable["Instance"], on_progress: Callable[[int], None] = lambda done: None
) -> pd.DataFrame:
    """For each way of perceiving and for all: the photographs, and the shares that fixate."""
    rows = []
    for instance in instances:
        search, free = Scene(instance.image, find=instance.name), Scene(instance.image)
        bounds = np.array(instance[2:]) + MARGIN_DEG * search.ppd * np.array([-1, -1, 1, 1])
        source = "shipped network" if instance.name in NAMED else "open vocabulary"
        rows.append((source, _share(search, bounds), _share(free, bounds)))
        on_progress(len(rows))
    if not rows:
        raise ValueError("none of the photographs has one clear instance of a thing")
    table = pd.DataFrame(rows, columns=["source", "search", "free viewing"])
    groups = pd.concat([table, table.assign(source="all")]).groupby("source", sort=False)
    return groups.size().to_frame("photographs").join(groups.mean())


def _share(scene: Scene, bounds: np.ndarray) -> float:
    rows = scene.sample(OBSERVERS, fixations=SACCADES).images[0].rows
    hits = rows[within(positions(rows), bounds) & (rows["index"] > 0)]
    return len(np.unique(hits["observer"])) / OBSERVERS
