"""The results beside the thesis's: tables, a verdict on each of its findings, and figures."""

import json
from dataclasses import asdict
from pathlib import Path

import numpy as np
import pandas as pd
from matplotlib.figure import Figure
from scipy.stats import t as student

from gazeforage.experiments.reproductions.schwarz.experiment import (
    NO_CENTRE,
    NO_TEXT,
    PEOPLE,
    PERCENTS,
    ThesisResults,
    full_model,
)
from gazeforage.io.outputs import OutputGuard
from gazeforage.perception.judd.features import GROUPS, NAMES
from gazeforage.perception.text.text_saliency import FORMS

FILES = {
    "schwarz.md": "report",
    "schwarz.json": "table of scores",
    "schwarz_hit_rates.png": "figure",
    "schwarz_weights.png": "figure",
}
TOPS = [f"top {percent}%" for percent in PERCENTS]
# The thesis's tables 5.1 and 6.1, and the few values of its curves that its text states.
THESIS_DETECTORS = {"swt": (0.73, 0.62, 0.67), "er": (0.81, 0.66, 0.72)}
THESIS_BENCHMARK = {
    full_model("swt"): (0.8095, 0.5008, 3.2303),
    NO_TEXT: (0.811, 0.506, 3.13),
    "centre": (0.783, 0.451, 3.719),
    PEOPLE: (0.922, 1, 0),
}
THESIS_AT_30 = {"colour": "about 0.50", "horizon": "about 0.50", "itti": "0.25"}
THESIS_TRANSLATED_RANGE = 0.455
DATA_NOTE = (
    "The data differ: the thesis used its own recordings, which are not available, of 1,498 MIT1003"
    " and ICDAR 2003 images, 38% with text. Its AUC, SIM and EMD are from the 300 images of the MIT"
    " benchmark, so only their order compares with ours."
)


def markdown(results: ThesisResults) -> str:
    """Every table, and whether each finding repeats."""
    scores, main = results.scores, results.detectors[0]
    means = _means(scores)
    tested = scores.drop_duplicates("image")
    sets = ", ".join(f"{name} ({count})" for name, count in results.sets.items())
    sections = {
        "Data": f"{sets}. Five splits test {len(tested)} different images;"
        f" {tested['has_text'].sum()} of those have a text mask. {DATA_NOTE}",
        "Share of fixations in the most salient part of the image": _table(
            ["model", *TOPS, "thesis, top 30%"],
            [[m, *means.loc[m, TOPS], THESIS_AT_30.get(m, "")] for m in _curves(results)],
        ),
        "AUC, SIM and EMD": _table(
            ["model", "AUC", "SIM", "EMD", "thesis AUC", "thesis SIM", "thesis EMD"],
            [
                [m, *means.loc[m, ["auc", "sim", "emd"]], *THESIS_BENCHMARK.get(m, [""] * 3)]
                for m in (PEOPLE, *map(full_model, results.detectors), NO_TEXT, "centre")
                if m in means.index
            ],
        ),
        "What text adds, by detector and form (with 95% intervals)": _table(
            ["model", "AUC, all images", "AUC, images with text", "top 10%, images with text"],
            [
                [
                    model,
                    _interval(_gain(scores, model, NO_TEXT)),
                    *(
                        _interval(_gain(scores[scores["has_text"]], model, NO_TEXT, measure))
                        for measure in ("auc", "top 10%")
                    ),
                ]
                for model in dict.fromkeys(
                    [*map(full_model, results.detectors), *(full_model(main, f) for f in FORMS)]
                )
            ],
        ),
        "The largest weights, and text's": _weight_table(results),
        "Text detectors": _table(
            [
                "detector",
                "precision",
                "recall",
                "f",
                "thesis precision",
                "thesis recall",
                "thesis f",
            ],
            [
                [name, s.precision, s.recall, s.f, *THESIS_DETECTORS.get(name, [""] * 3)]
                for name, s in results.detector_scores.items()
            ],
        )
        if results.detector_scores
        else "Not measured; give a scene-text set with --text-set.",
        "The thesis's findings": _table(["finding", "here", "evidence"], findings(results)),
    }
    return "\n".join(f"### {title}\n\n{body}\n" for title, body in sections.items())


def findings(results: ThesisResults) -> list[list[str]]:
    """Each claim, whether it repeats, and the figure that decides."""
    main = results.detectors[0]
    comparisons = [
        *(
            (f"Text from {name} improves the model", full_model(name), NO_TEXT)
            for name in results.detectors
        ),
        ("Extremal regions serve better than SWT", full_model("er"), full_model("swt")),
        ("Blurred characters beat boxes", full_model(main), full_model(main, "boxes")),
        ("Blurred characters beat sharp ones", full_model(main), full_model(main, "kasar")),
        ("Kasar's binarisation beats MSER", full_model(main), full_model(main, "blurred-mser")),
        ("The centre alone beats all the rest together", "centre", NO_CENTRE),
        ("Subbands beat Torralba's saliency", "subbands", "torralba"),
        ("Objects alone beat text alone", "objects", "text"),
    ]
    rows, models = [], set(results.scores["model"])
    for claim, better, worse in comparisons:
        if {better, worse} <= models:
            mean, margin = gain = _gain(results.scores, better, worse)
            verdict = _verdict(mean > 0) if abs(mean) > margin else "no clear difference"
            rows.append([claim, verdict, f"AUC {_interval(gain)}"])
    itti = _means(results.scores).loc["itti", "top 30%"]
    rows.append(
        [
            "Itti and Koch's maps are below chance",
            _verdict(itti < 0.3),
            f"{itti:.2f} in the top 30%",
        ]
    )
    usual, moved = _largest(results.weights[full_model(main)]), _largest(results.translated_weights)
    spread = np.ptp(results.translated_weights.mean(axis=0))
    return [
        *rows,
        [
            "The centre has the largest weight",
            _verdict(usual[0] == "centre_distance"),
            f"largest: {usual[0]}",
        ],
        [
            "On translated images it no longer has",
            _verdict(moved[0] != "centre_distance"),
            f"rank {moved.index('centre_distance') + 1}; weights span {spread:.3f}"
            f" (thesis {THESIS_TRANSLATED_RANGE})",
        ],
        [
            "There Torralba's saliency has the largest",
            _verdict(moved[0] == "torralba"),
            f"largest: {moved[0]}",
        ],
    ]


def save(results: ThesisResults, folder: Path, guard: OutputGuard) -> None:
    """Write the `FILES`."""
    record = {
        "format": "gazeforage-schwarz",
        "version": 1,
        "sets": results.sets,
        "scores": json.loads(_means(results.scores).to_json(orient="index")),
        "features": NAMES,
        "weights": {model: rows.tolist() for model, rows in results.weights.items()},
        "translated_weights": results.translated_weights.tolist(),
        "detectors": {name: asdict(score) for name, score in results.detector_scores.items()},
    }
    writers = (
        lambda file: file.write_text(markdown(results), encoding="utf-8"),
        lambda file: file.write_text(json.dumps(record, indent=1), encoding="utf-8"),
        lambda file: _draw_curves(results).savefig(file, dpi=110),
        lambda file: _draw_weights(results).savefig(file, dpi=110),
    )
    for (name, kind), write in zip(FILES.items(), writers, strict=True):
        with guard.writing(folder / name, kind) as scratch:
            write(scratch)


def _means(scores: pd.DataFrame) -> pd.DataFrame:
    return scores.groupby("model")[["auc", "sim", "emd", *TOPS]].mean()


def _curves(results: ThesisResults) -> list[str]:
    """The models of the thesis's figure 6.2, best first."""
    shown = {PEOPLE, *map(full_model, results.detectors), NO_TEXT, NO_CENTRE, *GROUPS}
    ranked = _means(results.scores).sort_values(TOPS[-1], ascending=False).index
    return [model for model in ranked if model in shown]


def _gain(scores: pd.DataFrame, model: str, over: str, measure: str = "auc") -> tuple[float, float]:
    """The mean paired difference over images, and the half-width of its 95% interval."""
    first, second = (
        scores[scores["model"] == m].set_index("image")[measure] for m in (model, over)
    )
    difference = first - second
    return difference.mean(), difference.sem() * student.ppf(0.975, len(difference) - 1)


def _interval(gain: tuple[float, float]) -> str:
    return "too few images" if np.isnan(gain[1]) else f"{gain[0]:+.4f} +/- {gain[1]:.4f}"


def _verdict(holds: bool) -> str:
    return "repeats" if holds else "does not repeat"


def _largest(weights: np.ndarray) -> list[str]:
    return [NAMES[index] for index in np.argsort(-np.abs(weights.mean(axis=0)))]


def _weight_table(results: ThesisResults) -> str:
    columns = results.weights[full_model(results.detectors[0])], results.translated_weights
    names = dict.fromkeys([*_largest(columns[0])[:6], *_largest(columns[1])[:3], "text"])
    rows = []
    for name in names:
        splits = [weights[:, NAMES.index(name)] for weights in columns]
        rows.append([name, *(f"{values.mean():+.3f} ({values.std():.3f})" for values in splits)])
    return _table(["feature", "weight (deviation over splits)", "on translated images"], rows)


def _table(header: list[str], rows: list[list]) -> str:
    def cell(value: object) -> str:
        return (
            ("" if np.isnan(value) else f"{value:.3f}") if isinstance(value, float) else str(value)
        )

    cells = [header, *([cell(value) for value in row] for row in rows)]
    widths = [max(map(len, column)) for column in zip(*cells, strict=True)]
    cells.insert(1, ["-" * width for width in widths])
    return "\n".join(f"| {' | '.join(map(str.ljust, row, widths))} |" for row in cells)


def _draw_curves(results: ThesisResults) -> Figure:
    figure = Figure(figsize=(11, 4.8), layout="constrained")
    subsets = {"All test images": results.scores}
    if results.scores["has_text"].any():
        subsets["Test images with text"] = results.scores[results.scores["has_text"]]
    panels = figure.subplots(1, len(subsets), sharey=True, squeeze=False)[0]
    for axes, (title, scores) in zip(panels, subsets.items(), strict=True):
        means = _means(scores).reindex(_curves(results))
        for place, (model, row) in enumerate(means.iterrows()):
            style = "-" if model in GROUPS else "--"
            axes.plot(
                PERCENTS, row[TOPS], style, marker="os^"[place % 3], markersize=3, label=model
            )
        axes.plot(PERCENTS, np.array(PERCENTS) / 100, ":", color="black", label="chance")
        axes.set(title=title, xlabel="Most salient part of the image (%)", ylim=(0, 1))
    panels[0].set_ylabel("Share of fixations in it")
    figure.legend(*panels[0].get_legend_handles_labels(), loc="outside right center", frameon=False)
    return figure


def _draw_weights(results: ThesisResults) -> Figure:
    figure = Figure(figsize=(11, 7), layout="constrained")
    translated = {full_model(results.detectors[0]): results.translated_weights}
    panels = {"Images as they were seen": results.weights, "Translated images": translated}
    for axes, (title, series) in zip(figure.subplots(2, sharex=True), panels.items(), strict=True):
        width = 0.8 / len(series)
        for place, (model, rows) in enumerate(series.items()):
            positions = np.arange(rows.shape[1]) - 0.4 + (place + 0.5) * width
            axes.bar(positions, rows.mean(axis=0), width, yerr=rows.std(axis=0), label=model)
        axes.set_xticks(range(len(NAMES)), NAMES, rotation=90)
        axes.axhline(0, color="black", linewidth=0.5)
        axes.set(title=title, ylabel="SVM weight, with deviation", xlim=(-1, len(NAMES)))
        axes.legend(frameon=False)
    return figure
