import itertools
import json
from dataclasses import replace

import cv2
import networkx as nx
import numpy as np
import pandas as pd
import pytest
from matplotlib.figure import Figure
from PIL import Image
from scipy.ndimage import gaussian_filter
from scipy.stats import norm

import gazeforage as gf
from gazeforage.guidance.fixations import FIXATION_ROW
from gazeforage.pictures.drawing import figure_bytes
from gazeforage.pictures.loop_figure import moments, panels_of
from gazeforage.scanpaths import ImageScanpaths

STREET = gf.sample_image()[::4, ::4]


@pytest.fixture(scope="module")
def paths():
    made = gf.simulate([STREET, STREET[:, :100]], observers=4, ppd=6, seed=3)
    names = ['=SUM(1), "100%"; é.png', "007"]
    return replace(
        made, images=[replace(p, name=n) for p, n in zip(made.images, names, strict=True)]
    )


def with_rows(paths, rows):
    return replace(
        paths, images=[ImageScanpaths("a", 200, 100, 10, np.array(rows, FIXATION_ROW), None)]
    )


def test_the_table_and_its_record(paths):
    table = paths.to_frame()
    assert ",".join(table).startswith("image,observer,index,x,y,onset_ms,duration_ms,action")
    assert len(table.groupby(["image", "observer"])) == len(paths) == 8
    assert paths.record["images"]["007"] == {"width": 100, "height": 150, "pixels_per_degree": 6}
    assert [paths.record[key] for key in ("version", "model", "seed")] == [
        gf.__version__,
        "human",
        3,
    ]


@pytest.mark.parametrize("name", ["t.csv", "t.PARQUET", "t.json"])
def test_a_saved_table_reads_back_the_same(paths, tmp_path, name):
    paths.save(tmp_path / name)
    again = gf.read_scanpaths(tmp_path / name)
    pd.testing.assert_frame_equal(again.to_frame(), paths.to_frame(), check_exact=True)
    pd.testing.assert_frame_equal(again.samples(60), paths.samples(60))
    assert again.record == paths.record
    assert {path.name for path in tmp_path.iterdir()} == {name, name + ".record.json"}


def test_other_programs_read_the_formats(paths, tmp_path):
    paths.save(tmp_path / "t.csv")
    paths.save(tmp_path / "t.json")
    table, last = paths.to_frame(), json.loads((tmp_path / "t.json").read_text())[-1]
    stored = pd.read_csv(tmp_path / "t.csv", dtype={"image": str})
    pd.testing.assert_frame_equal(stored.drop(columns="image"), table.drop(columns="image"))
    assert stored["image"][0] == "'" + table["image"][0]
    assert (last["name"], last["subject"]) == ("007", 4)
    assert last["X"] == table["x"].tolist()[-last["length"] :]


@pytest.mark.parametrize(
    ("file", "old", "new", "message"),
    [
        ("t.csv", ",onset,", ",blink,", "line 2: action 'blink'"),
        ("t.csv", "\n007,", "\n008,", "image '008' is not in"),
        ("t.csv", ",100.000,", ",,", "line 2: x '' must be a number"),
        ("t.csv.record.json", '"format_version": 1', '"format_version": 2', "upgrade"),
        ("t.csv.record.json", '"seed"', '"sowed"', "lacks 'seed'"),
        ("t.json", '"X":[', '"X":[1,', "t.json is damaged"),
        ("t.parquet", "PAR1", "PAR2", "t.parquet is damaged"),
    ],
)
def test_damaged_files_are_named(paths, tmp_path, file, old, new, message):
    table, damaged = tmp_path / file.removesuffix(".record.json"), tmp_path / file
    paths.save(table)
    damaged.write_bytes(damaged.read_bytes().replace(old.encode(), new.encode()))
    with pytest.raises(ValueError, match=message):
        gf.read_scanpaths(table)


def test_the_graph_counts_visits(paths):
    labels = {1: [0, 1, 1, 0, 2, 1], 2: [2, 0, 2]}
    rows = [
        (observer, index, 10 * label + index, 5, 0, 100, 0, label)
        for observer, path in labels.items()
        for index, label in enumerate(path)
    ]
    graph = with_rows(paths, rows).graph()
    assert isinstance(graph, nx.DiGraph)
    assert set(graph.edges(data="weight")) == {(1, 2, 1), (2, 1, 1), (2, 2, 1)}
    assert graph.nodes[1] == dict(x=12.7, y=5, fixations=3, visits=2, first_visits=1, dwell_ms=300)  # noqa: C408
    assert not with_rows(paths, rows[:1]).graph()
    with pytest.raises(ValueError, match="position below 2"):
        paths.graph()


def test_the_heat_map_is_a_gaussian_on_each_fixation_after_the_first(paths):
    rows = [(1, 0, 100, 50, 0, 100, 0, 0), (1, 1, 150.5, 30.5, 0, 100, 1, 0)]
    spike = np.zeros((100, 200))
    spike[30, 150] = 1
    expected = gaussian_filter(spike, 10)
    np.testing.assert_allclose(
        with_rows(paths, rows).heat_map(), expected, atol=expected.max() / 20
    )


@pytest.mark.parametrize("size", [(10, 10), (50, 20), (200, 100), (400, 400)])
def test_a_heat_map_of_any_size_holds_the_gaussian_s_mass_in_each_pixel(paths, size):
    rows = [(1, 0, 100, 50, 0, 100, 0, 0), (1, 1, 133, 46, 0, 100, 1, 0)]
    across = np.diff(norm.cdf(np.linspace(0, 200, size[0] + 1), 133, 10))
    down = np.diff(norm.cdf(np.linspace(0, 100, size[1] + 1), 46, 10))
    expected = np.outer(down, across)
    found = with_rows(paths, rows).heat_map(size=size)
    np.testing.assert_allclose(found, expected, atol=expected.max() / 10)
    assert found.sum() == pytest.approx(1)


@pytest.mark.parametrize("size", [224, (0, 5), (2.5, 4), (3, 4, 5), "224x224", (10**6, 10**6)])
def test_a_size_is_two_whole_numbers(paths, size):
    for make in (paths.heat_map, paths.to_array):
        with pytest.raises(ValueError, match="size is"):
            make(0, size=size)


def test_the_array_pads_short_scanpaths_with_nan(paths):
    rows = [(2, 0, 100, 50, 0, 90, 0, 0), (5, 0, 40, 10, 0, 80, 0, 0), (5, 1, 8, 4, 80, 70, 1, 0)]
    expected = [[(50, 100, 90), [np.nan] * 3], [(20, 20, 80), (4, 8, 70)]]
    np.testing.assert_array_equal(with_rows(paths, rows).to_array(size=(100, 200)), expected)
    table = paths.to_frame().query("image == '007'")[["x", "y", "duration_ms"]]
    array = paths.to_array(-1)
    np.testing.assert_allclose(array[~np.isnan(array[..., 0])], table, atol=0.01)


def test_a_map_of_one_s_own_may_have_one_channel():
    left = np.c_[np.ones((30, 20)), np.zeros((30, 20))]
    plain, channel = (gf.simulate(STREET, priority=m).to_frame() for m in (left, left[None]))
    assert channel.equals(plain)


def test_discs_lie_on_their_pixels(paths):
    picture = np.zeros((100, 200, 3), np.uint8)
    picture[10:30, 140:160] = 255, 0, 0
    part = ImageScanpaths(
        "a", 200, 100, 10, np.array([(1, 0, 150, 20, 0, 300, 0, 0)], FIXATION_ROW), picture
    )
    figure = Figure()
    assert replace(paths, images=[part]).plot(ax=figure.add_subplot()) is figure
    blue, green, red = cv2.split(cv2.imdecode(np.frombuffer(figure_bytes(figure, "png"), "u1"), 1))
    square, disc = ((red > 200) & (blue < 100) & part for part in (green < 100, green > 180))
    np.testing.assert_allclose(np.argwhere(disc).mean(0), np.argwhere(square).mean(0), atol=2)
    assert np.argwhere(disc).mean(0)[0] < len(disc) / 2


@pytest.mark.parametrize(
    ("model", "panels", "guides"),
    [
        ("paper", "foveated saliency value objects depletion gaze", {"saliency", "value"}),
        ("human", "image value early depletion density gaze", {"value"}),
        ("centre", "image density gaze", {None}),
    ],
)
def test_the_loop_figure_shows_only_what_the_model_uses(model, panels, guides):
    scene = gf.Scene(STREET, model, 6)
    assert panels_of(scene) == panels.split()
    assert {moment.guide for moment in itertools.islice(moments(scene), 40)} == guides
    assert len(gf.plot_loop(scene, 2).axes) == len(panels.split())


def test_the_loop_shows_the_scanpath_of_the_table(tmp_path):
    scene = gf.Scene(STREET, "paper", 6)
    viewing = {"start": (31, 20.5), "temperature": 0.7}
    table = scene.sample(2, fixations=3, seed=5, **viewing).to_frame().query("observer == 2")
    steps = zip(moments(scene, 2, 5, **viewing), table.itertuples(), strict=False)
    for moment, row in steps:
        assert moment.fixation == pytest.approx(row[2:10], abs=0.01)
    gf.animate_loop(scene, tmp_path / "loop.gif", fixations=2)
    with Image.open(tmp_path / "loop.gif") as gif:
        assert gif.n_frames == 3


@pytest.mark.parametrize(("chance", "outcome"), [(1, "found"), (0, "gave_up")])
def test_the_loop_of_a_search_ends_where_the_table_does(chance, outcome):
    target = np.zeros((15, 20))
    target[2:4, 3:5] = chance
    scene = gf.Scene(STREET, ppd=6, find=target)
    for observer, path in scene.sample(3, seed=2).to_frame().groupby("observer"):
        *_, last = itertools.islice(moments(scene, observer, 2), 500)
        assert path["outcome"].iloc[-1] == outcome
        assert last.following.index == path["index"].max()


@pytest.mark.parametrize("shape", [(30, 40), (20, 3000), (900, 7)])
def test_blank_and_odd_images_are_drawn(shape):
    scene = gf.Scene(np.zeros(shape, np.uint8))
    paths = scene.sample(2, duration=0.01)
    for figure in (paths.plot(), paths.plot_heat_map(), paths.plot_graph(), gf.plot_loop(scene, 1)):
        assert figure_bytes(figure, "png", 20).startswith(b"\x89PNG")
