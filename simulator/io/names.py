"""Matching the names that two tables, or a table and a folder, give to the same images."""

from collections import Counter
from collections.abc import Iterable
from pathlib import PurePosixPath
from unicodedata import normalize


def match_names(names: Iterable[str], among: Iterable[str]) -> dict[str, str]:
    """For each name, its counterpart: the same name, or else the only one that is the same
    without regard to case, then to folders, then to the extension."""
    names, among = list(names), set(among)
    if among.issuperset(names):
        return {name: name for name in names}
    left, right = ({name: name_forms(name) for name in side} for side in (names, among))
    matches: dict[str, str] = {}
    for level in range(4):
        counts = [Counter(form[level] for form in side.values()) for side in (left, right)]
        taken = set(matches.values())
        free = {form[level]: name for name, form in right.items() if name not in taken}
        for name, form in left.items():
            key = form[level]
            if name not in matches and key in free and counts[0][key] == counts[1][key] == 1:
                matches[name] = free[key]
    return matches


def name_forms(name: str) -> tuple[str, str, str, str]:
    """The name, then without its case and outer spaces, its folders and its extension in turn."""
    path = PurePosixPath(normalize("NFC", name).strip().casefold().replace("\\", "/"))
    stem = path.stem if path.suffix[1:2].isalpha() else path.name
    return name, str(path), path.name, stem
