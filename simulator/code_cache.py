"""A place for compiled code when neither the installation nor the home folder is writable."""

import os
import stat
import sys
from pathlib import Path


def ensure_code_cache() -> None:
    """Numba tries those two places, and without a third it refuses to define a function."""
    if os.environ.get("NUMBA_CACHE_DIR") or os.name != "posix":
        return
    home_cache = os.environ.get("XDG_CACHE_HOME") or os.path.expanduser("~/.cache")  # noqa: PTH111
    if any(map(_writable, (Path(__file__).with_name("__pycache__"), Path(home_cache, "numba")))):
        return
    folder = os.environ["NUMBA_CACHE_DIR"] = _private_folder()
    if "numba" in sys.modules:
        sys.modules["numba"].config.CACHE_DIR = folder


def _writable(path: Path) -> bool:
    nearest = next((p for p in (path, *path.parents) if os.access(p, os.F_OK)), path)
    return nearest.is_dir() and os.access(nearest, os.W_OK)


def _private_folder() -> str:
    import tempfile

    folder = Path(tempfile.gettempdir(), f"gazeforage-{os.getuid()}")
    if not os.path.lexists(folder):
        folder.mkdir(0o700, exist_ok=True)
    # Loading cached code runs it, so nobody else may have been able to write there.
    status = folder.lstat()
    if status.st_uid == os.getuid() and stat.S_ISDIR(status.st_mode) and not status.st_mode & 0o077:
        return str(folder)
    return tempfile.mkdtemp(prefix="gazeforage-")
