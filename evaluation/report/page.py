"""A comparison as one HTML page, with no script and no link to another file."""

import base64
from pathlib import Path

import jinja2

from gazeforage.evaluation.report import labels, text_tables, verdict
from gazeforage.evaluation.report.figures.rendering import render_figures
from gazeforage.evaluation.report.methods import methods
from gazeforage.evaluation.results import Results

MAX_LISTED_OBSERVERS = 60


def render_page(results: Results) -> bytes:
    templates = jinja2.Environment(
        loader=jinja2.FileSystemLoader(Path(__file__).parent / "assets"),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
    )
    page = templates.get_template("report.html").render(
        results=results,
        labels=labels,
        tables=text_tables,
        verdict=verdict,
        methods=methods(results),
        figures={
            name: "data:image/svg+xml;base64," + base64.b64encode(svg).decode()
            for name, svg in render_figures(results, "svg").items()
        },
        observers=results.human.dataset.people().unique(),
        listed=MAX_LISTED_OBSERVERS,
    )
    return page.encode(errors="replace")
