"""What became of every file and row that was read."""

from collections import Counter
from dataclasses import dataclass, field


@dataclass
class Account:
    """The files and rows behind a set of scanpaths.

    Each of the `rows` in the `files` became one fixation, or a fixation that was dropped (which
    `Dataset.dropped` counts), or is among the `other_rows`, which say what it was instead.
    `passed_over` gives the reason for each further file.
    """

    rows: int = 0
    other_rows: Counter[str] = field(default_factory=Counter)
    files: list[str] = field(default_factory=list)
    passed_over: dict[str, str] = field(default_factory=dict)

    def count(self, what: str, rows: int) -> None:
        if rows:
            self.other_rows[what] += int(rows)

    def add(self, other: "Account") -> None:
        self.rows += other.rows
        self.other_rows += other.other_rows
        self.files += other.files
        self.passed_over |= other.passed_over


def counted(number: int, thing: str) -> str:
    """Such as '1 file' or '1,200 files'."""
    return f"{number:,} {thing}{'' if number == 1 else 's'}"


def listed(names: list[str], most: int = 5) -> str:
    """The first few names, and the number of the others."""
    rest = f" and {len(names) - most:,} more" if len(names) > most else ""
    return ", ".join(names[:most]) + rest
