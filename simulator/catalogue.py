"""The names of the models that ship. It imports no library, so that `--help` can list them."""

from pathlib import Path

SHIPPED = Path(__file__).parent / "assets"
BASELINE_NAMES = ("centre", "independent", "judd", "judd-wta", "uniform", "wta")
OTHER_NAMES = {"human-osie": "human"}


def model_names() -> list[str]:
    return sorted([*BASELINE_NAMES, *OTHER_NAMES, *(path.stem for path in SHIPPED.glob("*.model"))])
