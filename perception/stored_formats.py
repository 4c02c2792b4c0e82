"""The name and version that each of our stored formats carries, and upgrades from older ones."""

import json
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

Entries = dict[str, Any]


@dataclass(frozen=True)
class StoredFormat:
    """A format whose entries have a `name` and a version.

    `upgrades` lead from version 1 to 2, from 2 to 3 and so on, so the present version is one more
    than their number. `noun` and `writer` tell a user what such a file is and what makes one.
    """

    name: str
    noun: str
    writer: str
    upgrades: Sequence[Callable[[Entries], Entries]] = ()
    name_key: str = "format"
    version_key: str = "version"

    @property
    def version(self) -> int:
        return 1 + len(self.upgrades)

    @property
    def stamp(self) -> Entries:
        """The entries that every file begins with."""
        return {self.name_key: self.name, self.version_key: self.version}

    def upgraded(self, stored: Any) -> Entries:
        """The entries in the present version, or a ValueError if they are of another format."""
        if not isinstance(stored, dict) or str(stored.get(self.name_key)) != self.name:
            raise ValueError(f"it is not {self.noun}, or is damaged; {self.writer} writes one")
        version = str(stored.get(self.version_key))
        if version not in map(str, range(1, self.version + 1)):
            raise ValueError(
                f"it has format version {version} and this release reads up to {self.version}; "
                "upgrade gazeforage"
            )
        for upgrade in self.upgrades[int(version) - 1 :]:
            stored = upgrade(stored)
        return stored


def read_json(path: Path, most_bytes: int) -> Any:
    """The file's content. Call it within `loading`, which names the file in any error."""
    if path.stat().st_size > most_bytes:
        raise ValueError(f"it is larger than any such file ({most_bytes >> 20} MB)")
    try:
        return json.loads(path.read_bytes())
    except (ValueError, RecursionError) as error:
        raise ValueError(f"it is not JSON, or is damaged ({error})") from None


@contextmanager
def loading(source: object) -> Iterator[None]:
    """Turn whatever goes wrong with stored entries into one message that names their source."""
    try:
        yield
    except KeyError as error:
        raise ValueError(f"cannot load {source}: it is damaged, and lacks {error}") from None
    except (TypeError, AttributeError, IndexError, OverflowError) as error:
        raise ValueError(f"cannot load {source}: an entry is of the wrong kind ({error})") from None
    except ValueError as error:
        raise ValueError(f"cannot load {source}: {error}") from None
