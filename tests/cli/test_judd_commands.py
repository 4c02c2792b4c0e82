import json
import shutil

import cv2
import numpy as np
import pytest
from typer.testing import CliRunner

import gazeforage as gf
from gazeforage.cli.main import app
from gazeforage.experiments.reproductions.schwarz import probes
from gazeforage.experiments.training.judd import fixation_map, sample_pixels, viewed_images


def run(*arguments):
    return CliRunner().invoke(app, list(map(str, arguments)), catch_exceptions=False)


def discs(red, blue):
    image = np.full((120, 160, 3), 128, np.uint8)
    return cv2.circle(cv2.circle(image, red, 22, (255, 0, 0), -1), blue, 22, (0, 0, 255), -1)


@pytest.fixture(scope="module")
def blue_lovers(tmp_path_factory):
    """People who look at the blue disc for six fixations, and only then at the red one."""
    folder, rng = tmp_path_factory.mktemp("blue"), np.random.default_rng(0)
    (folder / "images").mkdir()
    images, rows = ["image,width,height,pixels_per_degree"], ["image,observer,index,x,y"]
    for number in range(10):
        red, blue = rng.permutation([(35, 35), (125, 35), (35, 85), (125, 85)])[:2].tolist()
        cv2.imwrite(str(folder / f"images/{number}.png"), discs(red, blue)[..., ::-1])
        images.append(f"{number}.png,160,120,5")
        for observer in range(3):
            points = rng.normal([blue] * 6 + [red] * 2, 7)
            rows += [f"{number}.png,{observer},{i},{x},{y}" for i, (x, y) in enumerate(points, 1)]
    (folder / "images.csv").write_text("\n".join(images))
    (folder / "fixations.csv").write_text("\n".join(rows))
    return folder


def test_samples_come_from_the_top_and_the_bottom_away_from_the_border(blue_lovers):
    image = viewed_images(blue_lovers)[0]
    assert len(image.points) == 3 * 6
    density = fixation_map(image)
    for seed in range(10):
        chosen = sample_pixels(density, image.generator(seed))
        assert (density.ravel()[chosen[:10]] >= np.quantile(density, 0.8)).all()
        assert (density.ravel()[chosen[10:]] <= np.quantile(density, 0.7)).all()
        assert len(set(chosen)) == 20 and np.abs(np.array(divmod(chosen, 200)) - 99.5).max() < 90


def test_retraining_learns_the_lab_s_taste(blue_lovers, tmp_path):
    run("train", "judd", blue_lovers, "-o", tmp_path / "lab.npz")
    for red, blue in (((50, 60), (110, 60)), ((110, 60), (50, 60))):
        values = gf.saliency_map(discs(red, blue), tmp_path / "lab.npz")
        assert values[blue[::-1]] > values[red[::-1]] + 0.3
    with pytest.raises(ValueError, match=r"ends in \.npz"):
        run("train", "judd", blue_lovers, "-o", blue_lovers / "fixations.csv")


@pytest.mark.parametrize("model", ["judd", "human", "centre", "uniform"])
def test_maps_have_the_image_s_size(blue_lovers, tmp_path, model):
    image = blue_lovers / "images/0.png"
    scale = [] if model == "judd" else ["--ppd", 5]
    assert run("saliency", image, "--model", model, *scale, "-o", tmp_path).exit_code == 0
    values = np.load(tmp_path / "0.npy")
    assert values.shape == (120, 160) and values.max() == 1 and values.min() >= 0
    assert (values.min() > 0.99) == (model == "uniform")
    np.testing.assert_array_equal(values, gf.saliency_map(image, model, ppd=5))
    assert np.abs(cv2.imread(str(tmp_path / "0.png"), 0) - 255 * values).max() <= 0.501


def test_a_bad_image_is_named_and_the_rest_written(blue_lovers, tmp_path):
    (tmp_path / "in/sub").mkdir(parents=True)
    shutil.copy(blue_lovers / "images/0.png", tmp_path / "in/sub/a.b.PNG")
    (tmp_path / "in/broken.jpg").write_text("no picture")
    result = run("saliency", tmp_path / "in", "-o", tmp_path / "out", "--features")
    assert result.exit_code == 1 and "broken.jpg" in result.stderr
    assert sorted(path.name for path in (tmp_path / "out/sub").glob("a*")) == [
        f"a.b.{ending}" for ending in ("features.npz", "features.png", "npy", "png")
    ]


def test_no_picture_is_overwritten(blue_lovers, tmp_path):
    image = shutil.copy(blue_lovers / "images/0.png", tmp_path)
    with pytest.raises(FileExistsError, match="no saliency map"):
        run("saliency", blue_lovers, "-o", tmp_path)
    with pytest.raises(ValueError, match="is an input"):
        run("saliency", image, "-o", tmp_path)


def test_the_experiments_find_what_drew_the_eye(blue_lovers, tmp_path, monkeypatch):
    command = ["reproduce", "schwarz", blue_lovers, "--detector", "swt", "--cache", tmp_path / "c"]
    printed = run(*command, "-o", tmp_path).stdout
    scores = json.loads((tmp_path / "schwarz.json").read_text())["scores"]
    assert scores["colour"]["auc"] > 0.9 and scores["other observers"]["auc"] > 0.9
    assert scores["text"]["auc"] == pytest.approx(0.5)
    assert scores["text"]["top 10%"] == pytest.approx(0.1)
    assert "does not repeat" in next(row for row in printed.splitlines() if "centre alone" in row)
    assert (tmp_path / "schwarz_weights.png").exists()
    monkeypatch.setattr(probes, "scene_features", None)  # a second run measures nothing again
    assert run(*command).stdout in printed
