"""A comparison as one HTML page, with no script and no link to another file."""

import base64
from pathlib import Path

import jinja2

from gazeforage.evaluation.report import figures, wording
from gazeforage.evaluation.results import Comparison
from gazeforage.io.outputs import refuse_overwrite, replacing

MAX_LISTED_OBSERVERS = 60


def save_report(comparison: Comparison, path: Path) -> None:
    people = comparison.human.dataset
    assert people is not None
    refuse_overwrite(path, [*comparison.inputs, *people.image_files.values()])
    templates = jinja2.Environment(
        loader=jinja2.FileSystemLoader(Path(__file__).parent / "assets"),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
    )
    page = templates.get_template("report.html").render(
        comparison=comparison,
        wording=wording,
        tables={
            title: wording.table(comparison, lines) for title, lines in wording.SECTIONS.items()
        }
        | ({"Gaze at each moment": comparison.video.table()} if comparison.video else {}),
        figures={
            name: "data:image/svg+xml;base64," + base64.b64encode(svg).decode()
            for name, svg in figures.render(comparison, "svg").items()
        },
        observers=people.people().unique(),
        listed=MAX_LISTED_OBSERVERS,
    )
    with replacing(path) as scratch:
        scratch.write_text(page, encoding="utf-8", errors="replace")
