"""MATLAB files in OSIE's layout: fixations{i}.img and fixations{i}.subjects{j}.fix_x."""

from pathlib import Path

import numpy as np
import pandas as pd


def read_osie(path: Path) -> pd.DataFrame:
    """Observers are numbered by their place in the file, and pixels become 0-based."""
    from scipy.io import loadmat  # slow to import, and other formats need no SciPy

    try:
        content = loadmat(path, simplify_cells=True, variable_names=["fixations"])
    except Exception as error:  # SciPy has no one exception for a damaged file
        raise ValueError(f"{path} cannot be read ({error}); save it in MATLAB with -v7") from None
    parts = []
    try:
        for entry in _listed(content["fixations"]):
            for observer, subject in enumerate(_listed(entry["subjects"]), 1):
                if not len(subject):
                    continue
                x, y = (np.ravel(subject[name]).astype(float) - 1 for name in ("fix_x", "fix_y"))
                duration = np.ravel(subject.get("fix_duration", x * np.nan)).astype(float)
                values = np.c_[np.full(len(x), observer), np.arange(1, len(x) + 1), x, y, duration]
                parts.append((str(entry["img"]), values))
        names, blocks = zip(*parts, strict=True)
    except (KeyError, TypeError, IndexError, AttributeError, ValueError) as error:
        raise ValueError(
            f"{path} is not in OSIE's layout ({error}); it needs fixations{{i}}.img and "
            "fixations{i}.subjects{j} with fix_x, fix_y and fix_duration of one length"
        ) from None
    frame = pd.DataFrame(np.vstack(blocks), columns=["observer", "index", "x", "y", "duration"])
    return frame.assign(image=np.repeat(names, [len(block) for block in blocks]))


def _listed(cells: dict | list) -> list:
    return [cells] if isinstance(cells, dict) else list(cells)
