"""The finished parts of an unfinished batch, in a folder beside its output."""

import json
import shutil
import sqlite3
import time
from collections.abc import Iterator, Mapping
from contextlib import closing, contextmanager, suppress
from itertools import chain, count, takewhile
from pathlib import Path
from typing import Any

SPOOL_VERSION = 2
COMMIT_EVERY_S = 0.5
DATABASE = "parts.sqlite"


class Spool:
    """Named pieces of bytes under keys. A key's pieces survive a crash together or not at all."""

    def __init__(self, folder: Path, database: sqlite3.Connection) -> None:
        self.folder, self._database, self._committed = folder, database, 0.0

    def __contains__(self, key: str) -> bool:
        query = "SELECT 1 FROM pieces WHERE key = ? LIMIT 1"
        return self._database.execute(query, [key]).fetchone() is not None

    def get(self, key: str, name: str) -> bytes | None:
        query = "SELECT content FROM pieces WHERE key = ? AND name = ?"
        row = self._database.execute(query, [key, name]).fetchone()
        return row[0] if row else None

    def get_all(self, key: str, name: str) -> Iterator[bytes]:
        """The piece `name`, and its sequels: "name 1", "name 2" and so on."""
        names = chain([name], (f"{name} {number}" for number in count(1)))
        return takewhile(bool, (self.get(key, each) or b"" for each in names))

    def put(self, key: str, pieces: Mapping[str, bytes]) -> None:
        rows = [(key, name, content) for name, content in pieces.items()]
        try:
            self._database.executemany("INSERT OR REPLACE INTO pieces VALUES (?, ?, ?)", rows)
        except BaseException:
            self._database.rollback()
            raise
        if time.monotonic() - self._committed > COMMIT_EVERY_S:
            self.commit()

    def has_parts(self) -> bool:
        query = "SELECT 1 FROM pieces WHERE key != '' LIMIT 1"
        return self._database.execute(query).fetchone() is not None

    def commit(self) -> None:
        self._database.commit()
        self._committed = time.monotonic()


def spool_folder(output: Path) -> Path:
    return output.with_name(output.name + ".unfinished")


@contextmanager
def open_spool(folder: Path, settings: Mapping[str, Any], restart: bool) -> Iterator[Spool]:
    """Begin or resume the run that has these settings. The folder goes if the block succeeds."""
    if folder.is_dir() and any(folder.iterdir()) and not (folder / DATABASE).exists():
        raise FileExistsError(f"{folder} is in the way; move it, or choose another output")
    folder.mkdir(0o700, parents=True, exist_ok=True)
    try:
        with closing(sqlite3.connect(folder / DATABASE, timeout=1)) as database:
            database.executescript(
                "PRAGMA page_size = 16384; PRAGMA locking_mode = EXCLUSIVE; BEGIN EXCLUSIVE;"
                "CREATE TABLE IF NOT EXISTS pieces (key, name, content, PRIMARY KEY (key, name));"
            )
            spool = Spool(folder, database)
            claim = json.dumps({"spool_version": SPOOL_VERSION, **settings}, default=str)
            _claim(spool, database, json.loads(claim), restart)
            try:
                yield spool
            except BaseException:
                with suppress(sqlite3.Error):
                    _remove_drafts(folder)
                    spool.commit()
                    if not spool.has_parts():
                        shutil.rmtree(folder, ignore_errors=True)
                raise
    except sqlite3.Error as error:
        if "locked" in str(error):
            raise OSError(f"another run is using {folder}; wait for it, or stop it") from None
        if isinstance(error, sqlite3.OperationalError):
            raise OSError(
                f"cannot write to {folder} ({error}); if the disk is full, make room and run the "
                "same command again to resume"
            ) from None
        raise OSError(f"{folder} is damaged ({error}); delete it to start again") from None
    shutil.rmtree(folder)


def _claim(
    spool: Spool, database: sqlite3.Connection, settings: dict[str, Any], restart: bool
) -> None:
    if spool.has_parts() and not restart:
        earlier = json.loads(spool.get("", "settings") or "{}")
        if changed := [name for name, value in settings.items() if earlier.get(name) != value]:
            was = ", ".join(f"{name} was {earlier.get(name)}" for name in changed)
            raise ValueError(
                f"{spool.folder} holds an unfinished run with other settings ({was}); run that "
                "command again to finish it, or add --restart to discard it"
            )
    else:
        database.execute("DELETE FROM pieces")
    spool.put("", {"settings": json.dumps(settings).encode()})
    spool.commit()
    _remove_drafts(spool.folder)


def _remove_drafts(folder: Path) -> None:
    for path in folder.iterdir():
        if not path.name.startswith(DATABASE):
            path.unlink()
