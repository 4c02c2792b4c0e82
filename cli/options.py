"""Arguments and options that several commands share."""

from pathlib import Path
from typing import Annotated

import typer

from gazeforage.catalogue import model_names

MODELS = f"A model file, or one of {', '.join(model_names())}."

AsJson = Annotated[bool, typer.Option("--json", help="Print the whole result as JSON.")]
Force = Annotated[
    bool,
    typer.Option("--force", help="Replace an existing file even if gazeforage did not write it."),
]
IncludeLearnt = Annotated[
    bool,
    typer.Option(
        "--include-learnt", help="Also use the images that a model was trained or fitted on."
    ),
]
Jobs = Annotated[
    int | None,
    typer.Option(min=1, metavar="J", help="The number of processes. Default: one for each core."),
]
Restart = Annotated[
    bool, typer.Option("--restart", help="Discard an unfinished run, instead of resuming it.")
]
Report = Annotated[
    Path | None, typer.Option(metavar="OUT.html", help="Write a report as one web page.")
]
ModelName = Annotated[str, typer.Option(metavar="NAME|FILE", help=MODELS)]
Seed = Annotated[int, typer.Option(min=0, metavar="S", help="The same seed gives the same result.")]
Ppd = Annotated[
    float | None,
    typer.Option(
        metavar="X",
        help="Pixels per degree of visual angle. Default: a data set's own, or such that the "
        "longer side spans 33 degrees.",
    ),
]
Detector = Annotated[
    str,
    typer.Option(help="The text detector that examines each fixated place: network, swt or er."),
]
Classifiers = Annotated[
    Path | None,
    typer.Option(
        help="A folder with the two classifier files that the detector er would download."
    ),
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
