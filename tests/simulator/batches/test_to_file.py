import errno
import json
import os
import signal
import tracemalloc
from pathlib import Path

import networkx as nx
import numpy as np
import pandas as pd
import pytest
from PIL import Image

import gazeforage as gf
from gazeforage.batches import scanpath_work, work
from gazeforage.io import tables as table_formats
from gazeforage.perception.video import VideoWriter

NAMES = ["a/x.png", "b/x.png", "c.PNG", "d.png", "é.png"]
STREET = gf.sample_image()[::8, ::8]
SMALL = {"observers": 3, "fixations": 4, "ppd": 10, "jobs": 1}


@pytest.fixture(autouse=True)
def photos(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for shift, name in enumerate(NAMES):
        Path("in", name).parent.mkdir(parents=True, exist_ok=True)
        Image.fromarray(np.roll(STREET, 9 * shift, axis=1)).save(Path("in", name))


def run(output="out.csv", inputs="in", **options):
    return gf.simulate_to_file(inputs, output, **SMALL | options)


def content(path):
    return Path(path).read_bytes()


def interrupt(output="out.csv", after=3, **options):
    def stop(progress):
        if progress.done == after:
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        run(output, on_progress=stop, **options)


@pytest.mark.parametrize("suffix", ["csv", "parquet", "json"])
def test_jobs_and_interruptions_leave_no_trace(suffix, monkeypatch):
    if suffix == "csv":  # workers take seconds to start
        monkeypatch.setattr(work, "WORTH_WORKERS_S", 0)
    run(f"one.{suffix}", samples="one.samples.csv", rate_hz=30)
    options = {"samples": "two.samples.csv", "rate_hz": 30, "jobs": 2}
    interrupt(f"two.{suffix}", **options)
    assert [path.name for path in Path().glob("two*")] == [f"two.{suffix}.unfinished"]
    with pytest.raises(FileNotFoundError, match="unfinished"):
        gf.read_scanpaths(f"two.{suffix}")
    seen = []
    run(f"two.{suffix}", on_progress=seen.append, **options)
    assert [progress.done for progress in seen] == [3, 4, 5]
    for end in (suffix, f"{suffix}.record.json", "samples.csv"):
        assert content(f"one.{end}") == content(f"two.{end}")
    assert not list(Path().glob("*.unfinished"))


def test_every_way_in_gives_the_same_scanpaths(monkeypatch):
    monkeypatch.setattr(scanpath_work, "FIXATIONS_PER_TASK", 10)  # two observers to a task
    summary = run(graph="graphs", samples="samples.parquet", rate_hz=30)
    assert (summary.inputs, summary.scanpaths, summary.fixations) == (5, 15, 75)
    paths = gf.simulate("in", **SMALL | {"jobs": 2})
    paths.save("python.csv")
    assert content("out.csv") == content("python.csv")
    pd.testing.assert_frame_equal(pd.read_parquet("samples.parquet"), paths.samples(30))
    stored, graph = nx.read_graphml("graphs/a/x.graphml", int), paths.graph("a/x.png")
    assert graph.edges
    assert (dict(stored.nodes), dict(stored.edges)) == (dict(graph.nodes), dict(graph.edges))
    for alone in (
        gf.simulate("in/a/x.png", **SMALL),
        gf.simulate(STREET, **SMALL),
        gf.Scene(STREET, ppd=10).sample(3, fixations=4),
    ):
        np.testing.assert_array_equal(alone.images[0].rows, paths.images[0].rows)
    mixed = gf.simulate([STREET, "in/d.png", Image.fromarray(STREET)], **SMALL)
    assert [part.name for part in mixed.images] == ["d.png", "image_0", "image_2"]


def test_other_settings_are_not_mixed_in():
    interrupt()
    for change in ({"seed": 1}, {"ppd": 11}, {"model": "paper"}, {"samples": "s.csv"}):
        with pytest.raises(ValueError, match=f"other settings.*{next(iter(change))}"):
            run(**change)
    run(seed=1, restart=True)
    run("fresh.csv", seed=1)
    assert content("out.csv") == content("fresh.csv")


def test_resuming_notices_changed_and_removed_files():
    interrupt()
    Image.fromarray(STREET[::-1]).save("in/a/x.png")
    Path("in/b/x.png").unlink()
    run()
    run("fresh.csv")
    assert content("out.csv") == content("fresh.csv")


def test_a_second_run_may_not_share_the_output():
    def intrude(progress):
        if progress.done == 1:
            with pytest.raises(OSError, match="another run"):
                run()

    assert run(on_progress=intrude).inputs == 5


def test_a_disk_that_fills_at_the_end_loses_nothing(monkeypatch):
    def fill(pieces, path):
        path.write_bytes(next(pieces))
        raise OSError(errno.ENOSPC, "No space left on device")

    run(seed=1)
    earlier, seen = content("out.csv"), []
    with monkeypatch.context() as patch:
        patch.setitem(
            table_formats.FORMATS, ".csv", table_formats.FORMATS[".csv"]._replace(join=fill)
        )
        with pytest.raises(OSError, match="No space"):
            run()
    assert content("out.csv") == earlier
    run(on_progress=seen.append)
    assert seen[0].resumed == 5
    assert gf.read_scanpaths("out.csv").viewing.seed == 0


def test_bad_files_are_skipped():
    run("clean.csv")
    Path("in/cut.png").write_bytes(content("in/d.png")[:300])
    Path("in/empty.mp4").touch()
    Path("in/link.jpg").symlink_to("nowhere")
    os.mkfifo("in/pipe.jpg")
    bad = ["cut.png", "empty.mp4", "link.jpg", "pipe.jpg"]
    assert sorted(run().problems) == json.loads(content("out.csv.record.json"))["skipped"] == bad
    assert content("out.csv") == content("clean.csv")
    assert not run(inputs="in/cut.png").files
    assert content("out.csv") == content("clean.csv")
    with pytest.raises(ValueError, match=r"cut\.png is damaged"):
        gf.simulate("in")


def test_no_input_is_overwritten():
    gf.load_model("human").save("mine.json")
    Path("link.csv").symlink_to("in/d.png")
    Path("in/d.heatmap.png").write_bytes(content("in/d.png"))
    for options in (
        {"output": "mine.json", "model": "mine.json"},
        {"output": "link.csv"},
        {"output": "in/d.png"},
        {"samples": "out.csv"},
        {"plot": "in"},
        {"plot": "in", "inputs": ["in/d.png", "in/d.heatmap.png"]},
    ):
        with pytest.raises(ValueError, match=r"is an input|same name|no table's"):
            run(**options, force=True)


def test_pictures_in_the_input_folder_are_not_inputs():
    for name in NAMES[1:]:
        Path("in", name).unlink()
    for _ in range(2):
        assert run(plot="in/figs", animate=False).inputs == 1
    drawn = {path.name for path in Path("in/figs/a").glob("x*")}
    assert drawn == {"x.scanpaths.png", "x.heatmap.png", "x.loop.png"}


def test_maps_come_from_a_folder():
    left = np.zeros((3, 4))
    left[:, 0] = 1
    Path("in/maps/a").mkdir(parents=True)
    np.save("in/maps/a/x.npy", left)
    Image.fromarray(np.uint8(255 * left[:, ::-1])).save("in/maps/c.png")
    Image.fromarray(STREET).save("in/maps/d.png")
    np.save("in/maps/é.npy", np.array([{}]))
    problems = run(priority="in/maps").problems
    assert "has no map" in problems["b/x.png"]
    assert "in colour" in problems["d.png"]
    assert "not an array" in problems["é.png"]
    x = pd.read_csv("out.csv").query("index > 0").groupby("image")["x"]
    assert x.max()["a/x.png"] < 45 < 55 < x.min()["c.PNG"]
    from_file, from_array = (
        gf.simulate(STREET, value=v).to_frame() for v in ("in/maps/a/x.npy", left)
    )
    assert from_file.equals(from_array)
    assert not from_file.equals(gf.simulate(STREET).to_frame())


def test_videos_share_the_table():
    with VideoWriter("in/clip.mp4") as writer:
        for frame in range(20):
            writer.write(np.roll(STREET[:64], frame, axis=1), frame / 5)
    run(fixations=None, frame_gaze="gaze.parquet", samples="samples.csv", rate_hz=50)
    run("clip.csv", "in/clip.mp4", fixations=None, duration=1, plot="figs")
    ends = pd.read_csv("out.csv").groupby("image")["onset_ms"].max()
    assert ends["d.png"] < 3000 < ends["clip.mp4"]
    assert pd.read_csv("clip.csv")["onset_ms"].max() < 1000
    assert len(pd.read_parquet("gaze.parquet")) == 3 * 20
    assert content("figs/clip.gaze.mp4")
    samples = pd.read_csv("samples.csv").query("image == 'clip.mp4'")
    seconds = samples.groupby("observer").size() / 50
    assert len(seconds) == 3 and seconds.between(3.4, 3.9).all()  # 3.8, less any last pause


def test_memory_does_not_grow_with_the_observers(monkeypatch):
    monkeypatch.setattr(scanpath_work, "FIXATIONS_PER_TASK", 1000)
    peaks = []
    for observers in (1, 400, 4000):
        tracemalloc.start()
        run(inputs="in/d.png", observers=observers)
        peaks.append(tracemalloc.get_traced_memory()[1])
        tracemalloc.stop()
    assert peaks[2] < 1.2 * peaks[1]


@pytest.mark.filterwarnings("ignore::ResourceWarning")
def test_a_dask_cluster_survives_the_death_of_a_worker(monkeypatch):
    distributed = pytest.importorskip("distributed")
    monkeypatch.setattr(scanpath_work, "FIXATIONS_PER_TASK", 5)
    run("local.parquet")
    with (
        distributed.LocalCluster(
            n_workers=2, threads_per_worker=1, dashboard_address="127.0.0.1:0", silence_logs=50
        ) as cluster,
        distributed.Client(cluster) as client,
    ):
        victim = next(iter(client.run(os.getpid).values()))

        def kill(progress):
            if progress.done == 2:
                os.kill(victim, signal.SIGKILL)

        summary = run(
            "dask.parquet", scheduler=cluster.scheduler_address, on_progress=kill, jobs=None
        )
    assert not summary.problems
    assert content("dask.parquet") == content("local.parquet")


@pytest.mark.parametrize(
    ("name", "top"), [("map.tif", np.float32(0.003)), ("map.png", np.uint16(200))]
)
def test_a_map_file_is_read_at_its_full_depth(name, top):
    values = np.eye(3, dtype=top.dtype) * top
    Image.fromarray(values).save(name)
    for role in ("value", "saliency", "priority"):
        from_file, from_array = (
            gf.simulate(STREET, **{role: m}).to_frame() for m in (name, np.eye(3))
        )
        assert from_file.equals(from_array)


def test_a_data_sets_tables_are_inputs():
    Path("in").rename("images")
    for name in ("images.csv", "fixations.csv"):
        Path(name).write_text("image,ppd\nd.png,10\n")
        with pytest.raises(ValueError, match="is an input"):
            run(name, "images/d.png", force=True)


def test_a_misspelt_option_is_an_error():
    with pytest.raises(TypeError, match="'observer'"):
        run(observer=2)


def test_an_empty_or_turned_map_file_is_refused():
    Path("maps").mkdir()
    np.save("maps/c.npy", np.zeros((3, 4)))
    np.save("maps/d.npy", np.eye(8, 6))
    problems = run(value="maps").problems
    assert "zero everywhere" in problems["c.PNG"]
    assert "on its side" in problems["d.png"]
