"""`gazeforage train search`."""

from gazeforage.cli.options import DatasetFolder, Force, ModelOutput
from gazeforage.cli.progress import ProgressBar, say


def search(dataset: DatasetFolder, output: ModelOutput, force: Force = False) -> None:
    """Fit the search model anew, on a data set with targets.csv."""
    from gazeforage.evaluation.recordings.datasets import read_dataset
    from gazeforage.experiments.search.training import train_search
    from gazeforage.io.outputs import OutputGuard
    from gazeforage.model import MODEL_FILE

    OutputGuard([dataset], force).check(output, MODEL_FILE)
    with ProgressBar() as bar:
        train_search(read_dataset(dataset), bar.status).save(output, force=force)
    say(f"Wrote {output}")
