"""Commands that need packages which a plain installation leaves out."""

from collections.abc import Iterator
from contextlib import contextmanager


@contextmanager
def needing(extra: str) -> Iterator[None]:
    """Put it around imports, so that a missing package names the extra that has it."""
    try:
        yield
    except ModuleNotFoundError as error:
        raise ImportError(f'{error}; in the source folder run: pip install ".[{extra}]"') from error
