"""The `gazeforage` command: every subcommand, and errors as one line."""

import gc
import sys

import typer

from gazeforage.catalogue import model_names
from gazeforage.cli import (
    benchmark,
    compare,
    convert,
    data,
    demo,
    find_text,
    fit,
    model,
    replay,
    saliency,
    score,
    simulate,
)
from gazeforage.cli.reproduce import (
    ablation,
    clavelli,
    recovery,
    robot,
    samples,
    schwarz,
    search,
    text_search,
    video,
)
from gazeforage.cli.train import gist, judd, network, rvm, text_walk, walk
from gazeforage.cli.train import samples as train_samples
from gazeforage.cli.train import search as train_search

app = typer.Typer(
    help="Simulate where a person would look, in what order and for how long.",
    epilog=f"Models and baselines: {', '.join(model_names())}. The manual compares them in "
    "docs/models.md.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
)
reproduce = typer.Typer(
    help="Repeat an experiment from the manual or from a paper.", no_args_is_help=True
)
train = typer.Typer(help="Retrain a part that ships with gazeforage.", no_args_is_help=True)

app.command()(demo.demo)
app.command()(simulate.simulate)
app.command()(convert.convert)
app.command()(compare.compare)
app.command()(fit.fit)
app.command()(score.score)
app.command()(model.model)
app.command()(saliency.saliency)
app.command()(find_text.find_text)
app.command()(replay.replay)
app.command()(data.data)
app.command()(benchmark.benchmark)
reproduce.command()(clavelli.clavelli)
reproduce.command()(ablation.ablation)
reproduce.command()(recovery.recovery)
reproduce.command()(schwarz.schwarz)
reproduce.command()(text_search.text_search)
reproduce.command()(search.search)
reproduce.command()(search.named_search)
reproduce.command()(robot.robot)
reproduce.command()(video.video)
reproduce.command()(samples.samples)
train.command()(network.network)
train.command()(walk.walk)
train.command()(gist.gist)
train.command()(rvm.rvm)
train.command()(text_walk.text_walk)
train.command()(train_search.search)
train.command()(judd.judd)
train.command()(train_samples.samples)
app.add_typer(reproduce, name="reproduce")
app.add_typer(train, name="train")


def main() -> None:
    try:
        app()
    except (ValueError, OSError, ImportError) as error:
        if isinstance(error, FileNotFoundError) and error.filename:
            sys.exit(f"gazeforage: {error.filename} does not exist; check its name and its folder")
        sys.exit(f"gazeforage: {error}")
    finally:
        gc.freeze()  # collecting the libraries' objects at exit takes a fifth of a second
