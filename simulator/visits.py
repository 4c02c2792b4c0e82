"""The graph of the proto-objects that observers visit."""

from collections.abc import Mapping
from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import NDArray

from gazeforage.guidance.proto_objects import MAX_OBJECTS

if TYPE_CHECKING:
    import networkx as nx

LABELS = MAX_OBJECTS + 1
# A tally has a row for each label: these sums, then the moves to each other label.
FIXATIONS, VISITS, FIRST_VISITS, DWELL_MS, SUM_X, SUM_Y, MOVES = range(7)


def tally_visits(fixations: Mapping[str, np.ndarray]) -> NDArray[np.float64]:
    """Sums over whole scanpaths, so that the tallies of groups of observers add up.

    A visit is a run of fixations on one proto-object. Fixations on the ground between objects
    end a visit, and are otherwise passed over.
    """
    labels, observers = fixations["proto_object"].astype(int), fixations["observer"]
    arrives = np.r_[True, (np.diff(labels) != 0) | (np.diff(observers) != 0)] & (labels > 0)
    visited, visitors = labels[arrives], observers[arrives]
    first = np.diff(visitors, prepend=-1) != 0
    tally = np.zeros((LABELS, MOVES + LABELS))
    for column, which in ((FIXATIONS, labels), (VISITS, visited), (FIRST_VISITS, visited[first])):
        tally[:, column] = np.bincount(which, minlength=LABELS)
    for column, name in ((DWELL_MS, "duration_ms"), (SUM_X, "x"), (SUM_Y, "y")):
        tally[:, column] = np.bincount(labels, fixations[name], LABELS)
    np.add.at(tally, (visited[:-1][~first[1:]], MOVES + visited[1:][~first[1:]]), 1)
    return tally


def visit_graph(tally: NDArray[np.float64]) -> "nx.DiGraph":
    """Nodes are the labels of proto-objects; an edge's `weight` counts the moves along it."""
    import networkx as nx

    graph = nx.DiGraph()
    for label, sums in enumerate(np.reshape(tally, (LABELS, -1)).tolist()):
        if label and sums[FIXATIONS]:
            graph.add_node(
                label,
                x=round(sums[SUM_X] / sums[FIXATIONS], 1),
                y=round(sums[SUM_Y] / sums[FIXATIONS], 1),
                fixations=int(sums[FIXATIONS]),
                visits=int(sums[VISITS]),
                first_visits=int(sums[FIRST_VISITS]),
                dwell_ms=round(sums[DWELL_MS], 2),
            )
            moves = enumerate(sums[MOVES:])
            graph.add_weighted_edges_from((label, to, int(count)) for to, count in moves if count)
    return graph
