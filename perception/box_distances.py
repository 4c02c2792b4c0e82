"""How far points are from boxes."""

import numpy as np


def distances_to_boxes(points: np.ndarray, corners: np.ndarray) -> np.ndarray:
    """From each point (n, 2) to each convex box (m, 4, 2), as (n, m); 0 inside."""
    edges = np.roll(corners, -1, axis=1) - corners
    offsets = points[:, None, None] - corners
    along = ((offsets * edges).sum(axis=3) / np.maximum((edges**2).sum(axis=2), 1e-9)).clip(0, 1)
    to_edges = np.linalg.norm(offsets - along[..., None] * edges, axis=3).min(axis=2)
    side = edges[..., 0] * offsets[..., 1] - edges[..., 1] * offsets[..., 0]
    return np.where((side > 0).all(axis=2) | (side < 0).all(axis=2), 0, to_edges)
