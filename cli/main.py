"""The `gazeforage` command: every subcommand, and errors as one line."""

import gc
import sys

import typer

from gazeforage.cli import (
    benchmark,
    clavelli,
    compare,
    convert,
    data,
    find_text,
    fit,
    judd,
    model_experiments,
    moving,
    simulate,
    text_experiments,
    train_perception,
)

app = typer.Typer(
    help="Where a person would look, in what order and for how long.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
)
reproduce = typer.Typer(help="Run a published experiment.", no_args_is_help=True)
train = typer.Typer(help="Retrain a part that ships with gazeforage.", no_args_is_help=True)

app.command()(simulate.demo)
app.command()(simulate.simulate)
app.command()(convert.convert)
app.command()(compare.compare)
app.command()(data.data)
app.command()(benchmark.benchmark)
reproduce.command("clavelli")(clavelli.clavelli)
app.command()(fit.fit)
app.command()(fit.score)
train.command("network")(model_experiments.network)
train.command("walk")(model_experiments.walk)
reproduce.command("ablation")(model_experiments.ablation)
train.command("gist")(train_perception.gist)
train.command("rvm")(train_perception.rvm)
train.command("text-walk")(text_experiments.text_walk)
app.command()(judd.saliency)
train.command("judd")(judd.train)
reproduce.command("schwarz")(judd.schwarz)
app.command()(find_text.find_text)
reproduce.command("text-search")(text_experiments.text_search)
reproduce.command("robot")(moving.robot)
reproduce.command("video")(moving.video)
train.command("video")(moving.train_video)
app.add_typer(reproduce, name="reproduce")
app.add_typer(train, name="train")


def main() -> None:
    try:
        app()
    except (ValueError, OSError, ImportError) as error:
        sys.exit(f"gazeforage: {error}")
    finally:
        gc.freeze()  # collecting the libraries' objects at exit takes a fifth of a second
