import numpy as np

from gazeforage.experiments.reproductions import text_search
from gazeforage.experiments.text.looks import words_looked_at
from gazeforage.experiments.training.text_walk import (
    FITTED,
    Trial,
    share_reached,
    text_model,
    train_text_walk,
)
from gazeforage.guidance.grid import Grid
from gazeforage.guidance.landscape import Landscape
from gazeforage.perception.targets.target import text_target
from gazeforage.perception.text.boxes import upright_corners


def test_a_word_counts_once_from_the_first_fixation_within_a_degree():
    words = upright_corners(np.array([[100, 100, 200, 120], [400, 100, 450, 120]]))
    path = [(150, 145), (150, 143), (150, 110), (467, 137.5), (466, 137)]
    assert words_looked_at(np.array([path]), words, ppd=24).tolist() == [[0, 1, 1, 1, 2]]


def test_fitting_learns_where_the_words_are():
    """The brightest marks on these maps are decoys along the edge."""
    rng, trials = np.random.default_rng(0), []
    for _ in range(6):
        value, starts = np.zeros((30, 60), np.float32), rng.integers((8, 8), (50, 22), (4, 2))
        value[0, ::6] = value[-1, ::6] = 1
        value[starts[:, 1], starts[:, 0]] = 0.6
        words = upright_corners(np.hstack([starts, starts + 1]) * 8)
        trials.append(Trial(Landscape.from_maps(Grid.over(480, 240, 24), value=value), words, 24))
    before = share_reached(text_model(np.zeros(len(FITTED))), trials, key=99)
    after = share_reached(train_text_walk(trials, 10, 0, print), trials, key=99)
    assert after.mean() > before.mean() + 0.2


def test_the_search_holds_its_floors_on_real_scenes(real):
    ways = {"text": text_search.guided_search}
    street = text_search.reproduce(real / "data/icdar2015/val", text_target(), ways, 10, ppd=24)
    assert street["looked_at"].iloc[-1] >= 0.72
    assert street["f"].iloc[-1] >= 0.62
