"""A fit in words and tables, as `gazeforage fit` prints it."""

import pandas as pd

from gazeforage.evaluation.fitting.free_parameters import has_few_parameters
from gazeforage.evaluation.fitting.groups import EACH_OBSERVER, SIGNIFICANCE, GroupFit
from gazeforage.evaluation.fitting.results import Fit
from gazeforage.evaluation.fitting.scores import MeanBits
from gazeforage.guidance.glossary import meaning_of, plain_reading
from gazeforage.guidance.parameters import SHAPES
from gazeforage.motion_cues import CUES

UNDETERMINED = "not determined by these data"
MOST_FINDINGS = 20


def summarise(fit: Fit) -> str:
    """The held-out likelihood, the estimates, the groups' differences and the notes."""
    bits, estimates = fit.held_out.mean(), fit.estimates
    stimuli = "clips" if fit.on_video else "images"
    lines = [
        f"Fitted to {fit.fixations:,} fixations on {fit.images} {stimuli}.",
        f"Held-out likelihood ({len(fit.held_out)} {stimuli}), bits per fixation over uniform:",
        f"  before {bits['before']:.3f}, after {bits['after']:.3f}, gain {fit.gain}",
    ]
    if fit.groups:
        gain = MeanBits.of(fit.held_out["separate"] - fit.held_out["after"])
        lines.append(f"  with each observer's own parameters, a further {gain}")
        lines += _of_groups(fit.groups)
    elif fit.on_video or has_few_parameters(fit.model.walk):
        lines += _table(estimates.reset_index())
    else:
        lines += _table(estimates[estimates.index.isin(list(SHAPES))].reset_index())
        lines.append("These depend on many overlapping weights; --model levy has readable ones.")
    durations = "fitted" if fit.fitted_durations else "the model's own, as the data have none"
    lines += ["", f"Kinds of observer: {len(fit.model.walk.observers)}. Durations: {durations}."]
    return "\n".join([*lines, *fit.notes])


def _of_groups(groups: GroupFit) -> list[str]:
    levels = list(groups.estimates.groupby("level", sort=False))
    if groups.column == EACH_OBSERVER:
        lines = _table(levels[0][1], f"Mean of {len(levels) - 1} observers")
    else:
        lines = [line for name, rows in levels for line in _table(rows, f"{groups.column}: {name}")]
    findings, tests = groups.findings, len(groups.differences)
    verdict = f"{len(findings) or 'None'} of {tests} differences passed the test"
    lines += ["", f"{verdict} (p < {SIGNIFICANCE} after Holm's adjustment)."]
    for row in findings.nsmallest(MOST_FINDINGS, "p").sort_index().itertuples():
        lines.append(
            f"  {_label(row.parameter)}: {row.level} less {row.other} is {row.difference:.2f} "
            f"({row.low:.2f} to {row.high:.2f}), p = {row.p_holm:.2g}"
        )
    return lines


def _table(estimates: pd.DataFrame, heading: str = "parameter") -> list[str]:
    width = max(map(len, [heading, *map(_label, estimates["parameter"])]))
    lines = ["", f"{heading:<{width}}{'value':>8}   95% interval"]
    for row in estimates.itertuples():
        numbers = f"{row.value:>8.2f}   {row.low:.2f} to {row.high:.2f}"
        if row.parameter not in CUES and (reading := plain_reading(row.parameter, row.value)):
            numbers += f"   ({reading})"
        lines.append(
            f"{_label(row.parameter):<{width}}{numbers if row.determined else '   ' + UNDETERMINED}"
        )
    return lines


def _label(parameter: str) -> str:
    return parameter if parameter in CUES else meaning_of(parameter).label
