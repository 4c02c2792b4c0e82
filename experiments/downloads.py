"""Public eye-tracking data sets, fetched from pinned commits and checked."""

import shutil
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from urllib.parse import quote

import pooch

from gazeforage.evaluation.recordings.datasets import Dataset
from gazeforage.evaluation.recordings.geometry import Geometry
from gazeforage.evaluation.recordings.reading import read_recordings
from gazeforage.evaluation.recordings.writing import check_output, write_dataset
from gazeforage.io.outputs import OutputGuard
from gazeforage.perception.images import read_image

FIXATIONS = "eye/fixations.mat"


@dataclass(frozen=True)
class PublicSet:
    """A folder at `url` with eye/fixations.mat, whose SHA-256 is `checksum`, and stimuli/."""

    url: str
    checksum: str
    ppd: float
    credit: str


PUBLIC_SETS = {
    "osie": PublicSet(
        "https://raw.githubusercontent.com/NUS-VIP/predicting-human-gaze-beyond-pixels/"
        "4a467890fcb40a2fec04cdded552760942bac7a4/data/",
        "2aab9133a407e4eff3f57ab5799872b162dbc77ca462c0391762eb5e67deadb9",
        24.0,
        "Xu, Jiang, Wang, Kankanhalli and Zhao 2014, Predicting human gaze beyond pixels. "
        "MIT licence.",
    ),
    "mit1003": PublicSet(
        "https://raw.githubusercontent.com/NUS-VIP/ksvd-saliency/"
        "32732fed96959c053b802e46433e58eef00535f6/data/mit/",
        "c70bc39b7029017874eff9f12c0a2b80dcb71387931fce679cb52293abc0a2b9",
        35.0,
        "Judd, Ehinger, Durand and Torralba 2009, Learning to predict where humans look. "
        "No licence stated.",
    ),
}


def public_set(name: str) -> PublicSet:
    if name.lower() not in PUBLIC_SETS:
        raise ValueError(f"there is no data set {name!r}; choose {' or '.join(PUBLIC_SETS)}")
    return PUBLIC_SETS[name.lower()]


def fetch(
    source: PublicSet,
    folder: Path,
    mirror: str | None = None,
    *,
    force: bool = False,
    on_progress: Callable[[int, int], None] | None = None,
) -> Dataset:
    """Download a set into `folder`. After an interruption, the same call goes on where it was."""
    check_output(folder, "dataset", OutputGuard(force=force))
    cache = folder.absolute().with_name(f".{folder.absolute().name}.download-{source.checksum[:8]}")
    url = (mirror or source.url).rstrip("/") + "/"
    names = read_recordings(_download(url, FIXATIONS, cache, source.checksum)).images.index
    for done, name in enumerate(names):
        if on_progress:
            on_progress(done, len(names))
        file = _download(url, f"stimuli/{name}", cache, None)
        try:
            read_image(file)
        except ValueError as error:
            file.unlink()
            raise OSError(f"{url}stimuli/{name} arrived damaged; run the command again") from error
    dataset = import_copy(source, cache, folder, force=force)
    shutil.rmtree(cache)
    return dataset


def import_copy(source: PublicSet, copy: Path, folder: Path, *, force: bool = False) -> Dataset:
    """Make the data set from a local copy of its fixations.mat and its stimuli."""
    check_output(folder, "dataset", OutputGuard(force=force))
    found = sorted(copy.rglob("fixations.mat"))
    if not found:
        raise FileNotFoundError(f"{copy} has no fixations.mat; give the folder of the data set")
    intact = [file for file in found if pooch.file_hash(str(file)) == source.checksum]
    if not intact:
        raise ValueError(
            f"{found[0]} is not the published file (its SHA-256 should be {source.checksum}); copy "
            f"it again, or read it as it is: gazeforage convert FILE --images FOLDER --ppd "
            f"{source.ppd:g} -o {folder}"
        )
    stimuli = intact[0].parent.parent / "stimuli"
    stimuli = stimuli if stimuli.is_dir() else copy
    dataset = read_recordings(intact[0], Geometry(source.ppd), images=stimuli)
    if lost := dataset.dropped["on other stimuli"]:
        raise FileNotFoundError(f"{stimuli} lacks the images of {lost:,} fixations; copy it again")
    write_dataset(dataset, folder, "dataset", force=force)
    return dataset


def _download(url: str, name: str, cache: Path, checksum: str | None) -> Path:
    target, logger = cache / name, pooch.get_logger()
    level = logger.level
    logger.setLevel("WARNING")
    try:
        pooch.retrieve(url + quote(name), checksum, target.name, target.parent)
    except (OSError, ValueError) as error:
        raise OSError(
            f"could not fetch {url}{name} ({error}); run the command again to resume, or import a "
            "local copy with --from"
        ) from None
    finally:
        logger.setLevel(level)
    return target
