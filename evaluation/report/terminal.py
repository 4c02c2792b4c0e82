"""A comparison as it is printed."""

import textwrap
from collections import defaultdict

from gazeforage.evaluation.metrics.measures import MEASURES
from gazeforage.evaluation.metrics.scoring import LIKELIHOOD
from gazeforage.evaluation.report import text_tables, verdict
from gazeforage.evaluation.report.labels import ScoreLabel
from gazeforage.evaluation.results import Results

WIDTH = 96
_SCORES = {
    "classifier.auc": ScoreLabel("classifier AUC"),
    LIKELIHOOD: ScoreLabel("likelihood, bits", ".2f"),
    "amplitude.ks_distance": ScoreLabel("amplitude D"),
    "amplitude.per_scanpath.accepted": ScoreLabel("  tests passed, per scanpath", ".0%"),
    "amplitude.per_image.accepted": ScoreLabel("  tests passed, per image", ".0%"),
    **{f"{name}.ks_distance": ScoreLabel(f"{name} D") for name in list(MEASURES)[1:]},
    "returns.any": ScoreLabel("returns", ".1%"),
    "similarity.scanmatch.mean": ScoreLabel("ScanMatch"),
    "maps.cc.mean": ScoreLabel("map correlation"),
}


def summary(results: Results) -> str:
    blocks = [_scores(results)] if results.models else []
    if len(results.models) > 1:
        blocks.append(
            _titled(
                "Paired differences",
                text_tables.differences(results, only_best=len(results.models) > 3),
            )
        )
    if results.video:
        blocks.append(f"On video\n{results.video.table().to_string()}")
    if results.search:
        blocks.append(f"Search\n{results.search.table().to_string()}")
    for name, level in results.levels.items():
        blocks.append(
            f"{results.settings.by} {name}: {level.human.dataset.describe()}\n{_scores(level)}"
        )
    if results.levels:
        tests = text_tables.level_tests(results, results.human)
        blocks += [_titled(title, table) for title, table in tests.items()]
    for name in results.regions[: text_tables.SHOWN_REGIONS]:
        title = f"Region {text_tables.region_title(results, name)}"
        blocks.append(_titled(title, text_tables.region(results, name)))
    paragraphs = [*verdict.headline(results), *results.notes]
    if any(" *" in block for block in blocks):
        paragraphs.insert(0, "Brackets hold 95% intervals, and * marks a difference beyond chance.")
    losses = defaultdict(list)
    for one in (*results.models, results.human):
        if one.dataset.dropped:
            losses[text_tables.dropped(one)].append(one.dataset.name)
    paragraphs += [f"Left out of {', '.join(names)}: {lost}." for lost, names in losses.items()]
    wrapped = [textwrap.fill(text, WIDTH, break_long_words=False) for text in paragraphs]
    return "\n\n".join([*blocks, "\n".join(wrapped)]).rstrip()


def _scores(results: Results) -> str:
    """A column for each set or, if that would be too wide, a row."""
    if len(results.models) > 2:
        return text_tables.scores(results).to_frame().to_string()
    return text_tables.scores(results, _SCORES).to_frame().T.to_string()


def _titled(title: str, table: text_tables.TextTable) -> str:
    return f"{title}\n{table.to_frame().to_string()}"
