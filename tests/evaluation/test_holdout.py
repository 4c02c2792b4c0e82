from dataclasses import replace

import pytest
from PIL import Image

import gazeforage as gf
from gazeforage.evaluation import read_dataset
from gazeforage.evaluation.holdout import is_held_out, learnt_by_maps, learnt_images
from gazeforage.sources import GAZE_SOURCES, SOURCES


def test_every_trained_map_knows_its_training_images():
    counts = {
        source: len(learnt_by_maps(gf.Model("", {"saliency": (source,)})))
        for source in [*SOURCES, *GAZE_SOURCES]
    }
    untrained = {source for source, count in counts.items() if count < 1000}
    assert untrained == {"resemblance", "foveated_resemblance"}
    assert counts["judd"] > counts["network_late"]  # it runs the network, and saw the other sixth


@pytest.mark.parametrize("name", ["human", "levy", "paper"])
def test_a_shipped_walk_knows_its_training_images(name):
    assert len(gf.load_model(name).learnt_images) > 400


def test_training_images_are_known_when_renamed_enlarged_and_recompressed(real, tmp_path):
    data = read_dataset(real / "data" / "mit1003" / "train")
    names = data.fixations["image"].unique()[::25]
    files = {name: tmp_path / f"{number}.jpg" for number, name in enumerate(names)}
    for name, file in files.items():
        with Image.open(data.image_path(name)) as image:
            image.resize([side * 4 // 3 for side in image.size]).save(file, quality=80)
    data = replace(data, image_files=files)
    assert learnt_images(data, ["human"]) == {name for name in names if not is_held_out(name)}
    assert learnt_images(data, ["human", "judd"]) == learnt_images(data, ["paper"]) == set(names)
    assert learnt_images(data, ["uniform"]) == set()
