import importlib.util

import numpy as np
import pytest

import gazeforage as gf
from gazeforage.perception.targets import word


def answer(score, left, top):
    return {"score": score, "box": {"xmin": left, "ymin": top, "xmax": left + 60, "ymax": top + 40}}


@pytest.fixture
def asked(monkeypatch):
    """Stands in for the detector, and lists what that was asked."""
    calls = []

    def detect(image, labels, **options):
        calls.append(labels)
        return [answer(0.3, 600, 400), answer(0.29, 602, 400), answer(0.06, 100, 100)]

    monkeypatch.setattr(importlib.util, "find_spec", lambda name: True)
    monkeypatch.setattr(word, "_pipeline", lambda detector: calls.append(detector) or detect)
    return calls


def test_a_word_that_the_network_lacks_goes_to_the_detector_once(asked):
    scene = gf.Scene(gf.sample_image(), find=" red mug")
    table = scene.sample(5).to_frame()
    assert asked == [word.DEFAULT_DETECTOR, ["a photo of a red mug"]]
    np.testing.assert_array_equal(scene.targets.corners[:, [0, 2]], [[[600, 400], [660, 440]]])
    assert (table["outcome"] == "found").any()


def test_a_much_weaker_box_is_only_a_lookalike(asked):
    found = gf.Word("mug", "my/folder")(gf.sample_image())
    assert asked[0] == "my/folder"
    assert found.scores.tolist() == pytest.approx([1, 0.49 * (0.06 / 0.255) ** 0.5])


def test_an_observer_with_a_word_is_saved_with_its_detector(asked):
    restored = gf.Observer.from_state(gf.Observer(find=gf.Word("mug", "my/folder")).state())
    assert restored.model.task.record == {"find": "mug", "detector": "my/folder"}


def test_without_the_extra_it_says_how_to_get_it(monkeypatch):
    monkeypatch.setattr(importlib.util, "find_spec", lambda name: None)
    with pytest.raises(ValueError, match=r'pip install "\.\[find\]".*face'):
        gf.Scene(gf.sample_image(), find="red mug")


@pytest.mark.parametrize("text", ["", " ?", "mug " * 100])
def test_what_is_no_name_is_refused(text):
    with pytest.raises(ValueError, match="a few words"):
        gf.Word(text)


def test_a_missing_folder_is_refused_at_once(tmp_path):
    with pytest.raises(FileNotFoundError, match="no folder"):
        gf.Word("mug", tmp_path / "nowhere")
