"""Arguments and options that several commands share."""

from pathlib import Path
from typing import Annotated

import typer

AsJson = Annotated[bool, typer.Option("--json", help="Print every statistic as JSON.")]
Force = Annotated[
    bool, typer.Option("--force", help="Replace existing files that are not such results of ours.")
]
IncludeLearnt = Annotated[
    bool,
    typer.Option(
        "--include-learnt", help="Also judge on the images that a model was trained or fitted on."
    ),
]
Jobs = Annotated[
    int | None, typer.Option(min=1, metavar="J", help="Processes. Default: one for each core.")
]
Restart = Annotated[
    bool, typer.Option("--restart", help="Discard an unfinished run, instead of resuming it.")
]
Report = Annotated[Path | None, typer.Option(metavar="OUT.html", help="Write a report.")]
ModelName = Annotated[
    str, typer.Option(metavar="NAME|FILE", help="human, levy, paper, text or a file.")
]
Seed = Annotated[int, typer.Option(min=0, metavar="S", help="The same seed gives the same result.")]
Ppd = Annotated[
    float | None,
    typer.Option(
        metavar="X",
        help="Pixels per degree. Default: a data set's own, or 33 degrees on the longer side.",
    ),
]
Detector = Annotated[str, typer.Option(help="The check in the fovea: network, swt or er.")]
Classifiers = Annotated[
    Path | None, typer.Option(help="A folder with the two files that er otherwise downloads.")
]
DatasetFolder = Annotated[
    Path, typer.Argument(help="A folder with images/, images.csv and fixations.csv.")
]
EyeTrackingSets = Annotated[
    list[Path], typer.Argument(help="Folders with images/, images.csv and fixations.csv.")
]
Clips = Annotated[
    list[Path],
    typer.Argument(help="Data sets of videos, or folders of videos with a fixations.csv."),
]
Checks = Annotated[
    list[Path] | None, typer.Option("--check", help="A data set to score on; may be repeated.")
]
ModelOutput = Annotated[Path, typer.Option("--output", "-o", help="The model file to write.")]
WeightsOutput = Annotated[
    Path, typer.Option("--output", "-o", help="The .npz file of weights to write.")
]
FigureFile = Annotated[
    Path, typer.Option("-o", "--output", metavar="FILE", help="The figure: .png, .pdf or .svg.")
]
