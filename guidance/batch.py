"""Many scanpaths on a still image in one compiled call, with the same results as the loop."""

from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray

from gazeforage.guidance import memory, walk
from gazeforage.guidance.compiled import compiled
from gazeforage.guidance.density import TermSet
from gazeforage.guidance.fixations import FIXATION_ROW, ONSET_ACTION, Fixations, positions
from gazeforage.guidance.landscape import OBJECTS, Landscape, View
from gazeforage.guidance.memory import Floats
from gazeforage.guidance.parameters import WalkParameters

ROWS_AT_ONCE = 4096
NO_LIMIT = 1e300  # the compiled code knows no infinity

Doubles = NDArray[np.float64]
Integers = NDArray[np.int64]


class Plan(NamedTuple):
    """A row for each scanpath: whose it is, where it ends, and the fixations that it begins with.

    A scanpath ends at `last_index`, or with the last fixation that begins before `end_ms`.
    """

    observers: Integers
    kinds: Integers
    last_index: Doubles
    end_ms: Doubles
    given_cells: Doubles  # (scanpaths, given fixations, 2)
    given_ms: Doubles  # (scanpaths, given fixations); 0 has the duration drawn
    given_actions: Integers  # (scanpaths, given fixations)


def plan_scanpaths(
    parameters: WalkParameters,
    landscape: Landscape,
    seed: int,
    observers: ArrayLike,
    fixations: ArrayLike | None = None,
    duration_ms: ArrayLike | None = None,
    start: ArrayLike | None = None,
) -> Plan:
    """Each limit, and the `start` in pixels (by default the middle), is one for all or for each."""
    grid, numbers = landscape.grid, np.array(observers, np.int64)
    count = len(numbers)
    last_index, end_ms = (
        np.full(count, NO_LIMIT if limit is None else limit, float).clip(None, NO_LIMIT)
        for limit in (fixations, duration_ms)
    )
    cells = (grid.columns / 2, grid.rows / 2) if start is None else grid.to_cells(start)
    return Plan(
        numbers,
        walk.observer_kinds(parameters, seed, numbers),
        last_index,
        end_ms,
        np.full((count, 2), cells).reshape(count, 1, 2),
        np.zeros((count, 1)),
        np.zeros((count, 1), np.int64),
    )


def sample_scanpaths(
    parameters: WalkParameters,
    landscape: Landscape,
    plan: Plan,
    key: np.uint64,
    view: View | None = None,
) -> Fixations:
    """The planned scanpaths, in pixels. With a `view`, the landscape changes at each fixation."""
    grid = landscape.grid
    prepared, eye = walk.prepare(parameters, grid), walk.eye_arrays(grid)
    progress, blocks = np.zeros(2), []
    while (path := int(progress[0])) < len(plan.observers):
        goes_on = 0 < progress[1] < plan.end_ms[path]
        if view and goes_on and eye.track[memory.INDEX] < plan.last_index[path]:
            landscape = view(grid.to_pixels(eye.track[[memory.X, memory.Y]]))
        rows = np.empty(1 if view else ROWS_AT_ONCE, FIXATION_ROW)
        maps = landscape.saliency, landscape.value
        count = _fill(rows, prepared, eye, *maps, parameters.term_set, key, plan, progress)
        blocks.append(rows[:count])
    rows = np.concatenate(blocks, dtype=FIXATION_ROW)
    rows["x"], rows["y"] = grid.to_pixels(positions(rows)).T
    return rows


@compiled
def _fill(
    rows: Fixations,
    prepared: walk.PreparedWalk,
    eye: walk.EyeArrays,
    saliency: Floats,
    value: Floats,
    used: TermSet,
    key: np.uint64,
    plan: Plan,
    progress: Doubles,
) -> int:
    """Fill `rows` with the next fixations, in cells, and return how many there were.

    `progress` holds the count of finished scanpaths and the clock in ms, or 0 between scanpaths.
    """
    count, track = 0, eye.track
    while count < len(rows) and progress[0] < len(plan.observers):
        path, onset = int(progress[0]), progress[1]
        kind, end_ms = plan.kinds[path], plan.end_ms[path]
        index = int(track[memory.INDEX]) + 1 if onset else 0
        given = index < plan.given_ms.shape[1]
        if index > plan.last_index[path] or onset >= end_ms:
            onset = end_ms
        elif index == 0:
            x, y = plan.given_cells[path, 0, 0], plan.given_cells[path, 0, 1]
            walk.open_eye(eye, key, plan.observers[path], x, y)
        else:
            walk.deplete(prepared, eye, value)
            if given:
                x, y = plan.given_cells[path, index, 0], plan.given_cells[path, index, 1]
                action = plan.given_actions[path, index]
                onset += walk.move_to(prepared, kind, eye, value, action, x, y)
            else:
                action = walk.choose_action(prepared, kind, eye)
                regime = 2 * action + walk.choose_landscape(prepared, kind, eye, action)
                onset += walk.saccade(prepared, kind, regime, eye, saliency, value, used)
        if onset >= end_ms:
            progress[0], progress[1] = path + 1, 0
            continue
        duration = walk.dwell(
            prepared, kind, eye, value, plan.given_ms[path, index] if given else 0.0
        )
        row, x, y = rows[count], track[memory.X], track[memory.Y]
        row["observer"], row["index"], row["x"], row["y"] = plan.observers[path], index, x, y
        row["onset_ms"], row["duration_ms"] = onset, duration
        row["action"] = 1 + track[memory.ACTION] if index else ONSET_ACTION
        row["proto_object"] = value[OBJECTS, int(y), int(x)]
        progress[1] = onset + duration
        count += 1
    return count
