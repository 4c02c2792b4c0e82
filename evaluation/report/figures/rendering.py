"""Every figure that a comparison allows, as the content of a file."""

import io
import warnings
from collections.abc import Callable

import matplotlib as mpl
from matplotlib.figure import Figure

from gazeforage.evaluation.report.figures import distributions, style
from gazeforage.evaluation.report.figures.levels import draw_levels
from gazeforage.evaluation.report.figures.ranking import draw_ranking
from gazeforage.evaluation.report.figures.regions import draw_regions, draw_transitions
from gazeforage.evaluation.report.figures.scanpaths import draw_scanpaths
from gazeforage.evaluation.results import Results


def render_figures(results: Results, format: str) -> dict[str, bytes]:
    undated = {"svg": {"Date": None}, "pdf": {"CreationDate": None}}.get(format)
    files = {}
    with mpl.rc_context(style.RC), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing from")
        for name, draw in _FIGURES.items():
            draw(figure := Figure(layout="constrained"), results)
            if figure.axes:
                figure.savefig(buffer := io.BytesIO(), format=format, dpi=200, metadata=undated)
                files[name] = buffer.getvalue()
    return files


def _draw_video(figure: Figure, results: Results) -> None:
    if results.video:
        results.video.draw(figure, list(style.styles(results).values()), style.short)


def _draw_search(figure: Figure, results: Results) -> None:
    if results.search:
        results.search.draw(figure, style.styles(results), style.short)


_FIGURES: dict[str, Callable[[Figure, Results], None]] = {
    "ranking": draw_ranking,
    "histograms": distributions.draw_histograms,
    "ecdfs": distributions.draw_ecdfs,
    "tail": distributions.draw_tail,
    "polar": distributions.draw_polar,
    "scanpaths": draw_scanpaths,
    "video": _draw_video,
    "search": _draw_search,
    "levels": draw_levels,
    "level-ecdfs": distributions.draw_level_ecdfs,
    "regions": draw_regions,
    "transitions": draw_transitions,
}
