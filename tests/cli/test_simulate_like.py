from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from PIL import Image
from typer.testing import CliRunner

import gazeforage as gf
from gazeforage.batches import scanpath_work, work
from gazeforage.cli.main import app

STARTS = {"007": (10, 20), "Zoë": (90, 5), "=b": (50, 70)}


@pytest.fixture(autouse=True)
def study(tmp_path, monkeypatch):
    """Three observers on two images. One has a viewing time, and the others 2 and 4 saccades."""
    monkeypatch.chdir(tmp_path)
    Path("study/images").mkdir(parents=True)
    fixations, trials = ["image,observer,index,x,y"], ["image,observer,Group,viewing_time_ms,width"]
    for shift, image in enumerate(["a.png", "b.png"]):
        Image.fromarray(gf.sample_image()[shift::8, ::8]).save(f"study/images/{image}")
        for count, (observer, (x, y)) in enumerate(STARTS.items(), 2):
            fixations += [f"{image},{observer},{i},{x + i},{y}" for i in range(count + 1)]
        trials += [f"{image},007,âgé,,1", f"{image},Zoë,young,1500,2", f"{image},=b,,,3"]
    Path("study/images.csv").write_text(
        "image,width,height,pixels_per_degree\na.png,100,75,4\nb.png,100,75,4"
    )
    for name, lines in {"fixations": fixations, "trials": trials}.items():
        Path(f"study/{name}.csv").write_text("\n".join(lines), encoding="utf-8")


def run(command):
    return CliRunner().invoke(app, command.split(), catch_exceptions=False)


@pytest.mark.parametrize("suffix", ["csv", "parquet", "json"])
def test_each_trial_keeps_its_observer_start_length_and_conditions(suffix):
    assert "Wrote 6 scanpaths" in run(f"simulate --like study -o out.{suffix}").stdout
    paths = gf.read_scanpaths(f"out.{suffix}")
    table = paths.to_frame()
    assert len(paths) == 6
    for (_, observer), rows in table.groupby(["image", "observer"]):
        assert tuple(rows[["x", "y"]].iloc[0]) == STARTS[observer]
        group, end_ms = rows["Group"].iloc[0], (rows["onset_ms"] + rows["duration_ms"]).max()
        if observer == "Zoë":
            assert group == "young" and 1400 < end_ms < 1500.02
        else:
            assert len(rows) == {"007": 3, "=b": 5}[observer]
            assert group == "âgé" if observer == "007" else pd.isna(group)
    assert set(table["width"]) == {100} and set(table["trial_width"]) == {1, 2, 3}
    in_memory = gf.simulate_like("study").fixations
    np.testing.assert_allclose(table[["x", "y"]], in_memory[["x", "y"]])
    assert gf.read_recordings(f"out.{suffix}").groups("observer").keys() == STARTS.keys()
    paths.save("again.csv")
    assert gf.read_scanpaths("again.csv").to_frame().equals(table)


@pytest.mark.parametrize("typical", [False, True])
def test_repeats_do_not_depend_on_tasks_or_workers(monkeypatch, typical):
    options = {"repeats": 3, "typical": typical}
    assert gf.simulate_like_to_file("study", "one.csv", jobs=1, **options).scanpaths == 18
    monkeypatch.setattr(scanpath_work, "FIXATIONS_PER_TASK", 20)
    monkeypatch.setattr(work, "WORTH_WORKERS_S", 0)
    gf.simulate_like_to_file("study", "two.csv", jobs=1 if typical else 2, **options)
    assert Path("one.csv").read_bytes() == Path("two.csv").read_bytes()
    second = pd.read_csv("one.csv").query("index == 1 and image == 'a.png'")
    assert second["repeat"].tolist() == [1, 1, 1, 2, 2, 2, 3, 3, 3]
    assert second["x"].nunique() == 9


def test_an_unfinished_run_is_not_resumed_with_other_trials():
    def stop(progress):
        if progress.done:
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        gf.simulate_like_to_file("study", "out.csv", on_progress=stop)
    (trials := Path("study/trials.csv")).write_bytes(trials.read_bytes().replace(b"1500", b"900"))
    with pytest.raises(ValueError, match=r"other settings \(trials was"):
        gf.simulate_like_to_file("study", "out.csv")


def test_the_data_set_is_never_replaced_and_a_wrong_size_is_named():
    with pytest.raises(ValueError, match="is an input"):
        run("simulate --like study -o study/trials.csv --force")
    Image.new("RGB", (50, 40)).save("study/images/b.png")
    result = run("simulate --like study -o out.csv")
    assert result.exit_code == 1 and "skipped b.png: is not 100x75" in result.stderr


def test_start_and_variety_reach_the_table_and_its_record():
    run("simulate study -o out.csv --start 12,34 --temperature 0.5 --typical --plot figs")
    stored = gf.read_scanpaths("out.csv")
    made = gf.simulate("study", start=(12, 34), temperature=0.5, typical=True)
    assert stored.viewing == made.viewing and len(stored) == 2
    assert stored.to_frame().equals(made.to_frame())
    assert stored.to_frame().query("index == 0")[["x", "y"]].to_numpy().tolist() == [[12, 34]] * 2
    assert not list(Path("figs").glob("*loop*"))
