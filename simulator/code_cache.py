"""Compiling with Numba, and keeping the machine code between runs.

Numba's own cache misses an edit to a function or constant in another file, and it refuses to
define a function when neither the installation nor the home folder is writable.
"""

import hashlib
import os
import re
import stat
import sys
import tempfile
from collections.abc import Callable
from functools import cache
from pathlib import Path
from typing import Any

import numba
from numba.core import caching
from numba.core.runtime import rtsys

_IMPORT = re.compile(r"^from (gazeforage[\w.]*) import (\([^)]*\)|.*)", re.MULTILINE)


def cached_jit(**options: Any) -> Callable[[Callable[..., Any]], Any]:
    """Use in place of `numba.njit(cache=True, **options)`."""

    def decorate(function: Callable[..., Any]) -> Any:
        compiled = numba.njit(**options)(function)
        compiled._cache = _CodeCache(function)
        return compiled

    return decorate


class _TemporaryLocator(caching.InTreeCacheLocator):
    """The last resort, for a read-only installation and home folder."""

    def __init__(self, function: Callable[..., Any], file: str) -> None:
        super().__init__(function, file)
        self._cache_path = str(_private_folder() / self.get_suitable_cache_subpath(file))


class _CodeCache(caching.FunctionCache):
    class _impl_class(caching.CompileResultCacheImpl):
        _locator_classes = (*caching.CacheImpl._locator_classes, _TemporaryLocator)

    def __init__(self, function: Callable[..., Any]) -> None:
        super().__init__(function)
        self._cache_file = caching.IndexDataCacheFile(
            self.cache_path, self._impl.filename_base, _digest(function.__module__)
        )

    def load_overload(self, signature: Any, context: Any) -> Any:
        # Stored code needs only the runtime. Numba's own method also imports all that it can
        # compile, and SciPy with that, which is a third of a short command's time.
        rtsys.initialize(context)
        try:
            with self._guard_against_spurious_io_errors():
                return self._load_overload(signature, context)
        except (ImportError, AttributeError):  # an outdated index names a class that has moved
            self.flush()
            return None


@cache
def _digest(module: str) -> bytes:
    """Of the source of a module and of all of ours that it imports, directly or not."""
    modules, digest = [module], hashlib.sha256()
    for name in modules:
        source, imported = _read_module(name)
        digest.update(source)
        modules += [other for other in imported if other not in modules]
    return digest.digest()


@cache
def _read_module(module: str) -> tuple[bytes, list[str]]:
    """A loaded module's source, and those of our modules that it imports at its top."""
    source = Path(str(sys.modules[module].__file__)).read_bytes()
    imported = []
    for parent, names in _IMPORT.findall(source.decode()):
        imported += [parent, *(f"{parent}.{name}" for name in re.findall(r"\w+", names))]
    return source, [name for name in dict.fromkeys(imported) if name in sys.modules]


@cache
def _private_folder() -> Path:
    if os.name == "posix":
        folder = Path(tempfile.gettempdir(), f"gazeforage-{os.getuid()}")
        if not os.path.lexists(folder):
            folder.mkdir(0o700, exist_ok=True)
        # Loading cached code runs it, so nobody else may have been able to write there.
        status = folder.lstat()
        is_own_folder = status.st_uid == os.getuid() and stat.S_ISDIR(status.st_mode)
        if is_own_folder and not status.st_mode & 0o077:
            return folder
    return Path(tempfile.mkdtemp(prefix="gazeforage-"))
