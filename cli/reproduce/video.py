"""`gazeforage reproduce video`."""

from pathlib import Path

from gazeforage.cli.options import AsJson, Clips, FigureFile, Force, ModelName, Ppd, Seed
from gazeforage.cli.progress import say
from gazeforage.cli.reproduce.figure_file import check_figure, print_and_save
from gazeforage.io.outputs import OutputGuard


def video(
    clips: Clips,
    ppd: Ppd = None,
    output: FigureFile = Path("video.png"),
    model: ModelName = "human",
    seed: Seed = 0,
    as_json: AsJson = False,
    force: Force = False,
) -> None:
    """Score simulated gaze on video against people's.

    It is scored moment by moment, on clips that are held out of the fit.
    """
    from gazeforage.experiments.reproductions import video as experiment

    check_figure(output, guard := OutputGuard([*clips, model], force))
    print_and_save(experiment.reproduce(clips, ppd, model, seed, say), output, guard, as_json)
