import itertools

import cv2
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image, ImageDraw, ImageFont

import gazeforage as gf
from gazeforage.perception.glance import GLANCE_PIXELS
from gazeforage.perception.text.box_distances import distances_to_boxes
from gazeforage.search import searching
from gazeforage.search.findings import Finding
from gazeforage.worlds.examination import MOST_WINDOW_PIXELS

WORDS = {"HOTEL": (180, 90), "Market": (900, 200), "EXIT 24": (420, 560)}
PATCHES = np.array([[60, 40, 100, 70], [700, 90, 730, 130], [380, 420, 440, 450]])


@pytest.fixture(scope="module")
def signs():
    page = Image.new("RGB", (1100, 700), "#345")
    for word, place in WORDS.items():
        ImageDraw.Draw(page).text(place, word, "white", ImageFont.load_default(34), "mm")
    return np.array(page)


def painted(boxes, shape=(500, 800)):
    image = np.zeros((*shape, 3), np.uint8)
    for left, top, right, bottom in boxes:
        image[top:bottom, left:right, 0] = 255
    return image


def red(pixels):
    return pixels[..., 0] / 255


def red_boxes(pixels):
    stats = cv2.connectedComponentsWithStats((pixels[..., 0] > 127).view(np.uint8))[2][1:]
    return [(x, y, x + width, y + height, 0.75) for x, y, width, height, _ in stats]


def bounds(search):
    return np.array(sorted(finding.bounds for finding in search))


def in_order(boxes):
    return np.array(sorted(map(tuple, boxes)))


@pytest.mark.parametrize("detector", ["network", "swt"])
def test_each_word_is_found_by_a_fixation_on_it(signs, detector):
    search = gf.find_text(signs, detector=detector, ppd=24)
    places = np.array(list(WORDS.values()))
    assert (distances_to_boxes(places, search.detections.corners).min(axis=1) < 12).all()
    assert len(search.findings) <= 4
    for finding in search:
        gaze = np.array([[finding.fixation.x, finding.fixation.y]])
        assert distances_to_boxes(gaze, finding.corners[None]) < 72
    assert search.to_frame()["fixation"].is_monotonic_increasing
    assert search.pixels_examined < signs[..., 0].size / 2


def test_the_text_model_simulates_looks_at_words(signs):
    table = gf.simulate(signs, "text", observers=3, fixations=6, ppd=24).to_frame()
    for _, path in table.groupby("observer"):
        offsets = path[["x", "y"]].to_numpy()[:, None] - list(WORDS.values())
        assert (np.linalg.norm(offsets, axis=2).min(axis=0) < 80).all()


@pytest.mark.parametrize("shape", [(1, 1), (2, 3000), (480, 640)])
def test_an_image_without_text_gives_no_boxes(shape):
    search = gf.find_text(np.full((*shape, 3), 200, np.uint8))
    assert search.to_frame().shape == (0, 13)
    assert max(search.picture().size) >= 960


def test_results_come_before_the_search_ends_and_can_be_read_again():
    search = gf.Search(painted(PATCHES), red)
    first = next(iter(search))
    assert (len(search.looks), search.stopped) == (1, None)
    assert next(iter(search.run())) is first
    assert len(list(search)) == 3
    assert search.stopped == "nothing promising is left"


def test_a_smaller_budget_gives_the_start_of_the_same_search(signs):
    short, full = (gf.find_text(signs, fixations=n, seed=3) for n in (2, 10))
    assert short.stopped == "the fixations are spent"
    assert [look.window for look in short.looks] == [look.window for look in full.looks[:2]]
    assert full.looks[0].x != gf.find_text(signs, fixations=1, seed=4).looks[0].x


def test_no_look_starts_that_would_overrun_the_time(monkeypatch):
    now = [0.0]

    def slow_check(pixels):
        now[0] += 1
        return []

    monkeypatch.setattr(searching.time, "perf_counter", lambda: now[0])
    grid = [(x, y, x + 9, y + 9) for x, y in itertools.product(range(0, 4000, 1000), repeat=2)]
    image = painted(grid, (3100, 3100))
    search = gf.Search(image, gf.Target(red, slow_check), seconds=12.5).run()
    assert (len(search.looks), search.stopped) == (12, "the time is spent")


@pytest.mark.parametrize(
    "target",
    [red, gf.Target(red, red_boxes), gf.Target(check=red_boxes), painted(PATCHES)[..., 0] > 0],
    ids=["function", "function and check", "check", "map"],
)
def test_every_kind_of_target_gives_the_same_boxes(target):
    assert bounds(gf.Search(painted(PATCHES), target)) == pytest.approx(in_order(PATCHES), abs=2)


def test_what_the_fovea_rejects_is_depleted_and_not_reported():
    decoys = [(200, 250, 230, 280), (600, 350, 630, 380)]
    guess = painted([*PATCHES, *decoys])[::4, ::4, 0] / 255
    search = gf.Search(painted(PATCHES), gf.Target(guess, red_boxes), fixations=100)
    assert bounds(search) == pytest.approx(in_order(PATCHES), abs=1)
    assert 5 <= len(search.looks) <= 10


def test_the_window_widens_for_a_target_longer_than_the_guess():
    guess = painted([(380, 240, 420, 260)])[..., 0] / 255
    search = gf.Search(painted([(300, 240, 520, 260)]), gf.Target(guess, red_boxes), fixations=1)
    assert bounds(search) == pytest.approx(np.array([[300, 240, 520, 260]]), abs=1)


@given(st.integers(0, 10**6), st.sampled_from([None, 3, 60, 2000]))
def test_a_search_ends_having_found_each_target_once(seed, ppd):
    rng = np.random.default_rng(seed)
    starts = np.array(list(itertools.product(range(0, 700, 140), range(0, 400, 130))))
    starts = rng.permutation(starts)[: rng.integers(1, 9)]
    boxes = np.hstack([starts, starts + rng.integers(12, 90, starts.shape)])
    search = gf.Search(painted(boxes), gf.Target(red, red_boxes), fixations=900, ppd=ppd).run()
    assert search.stopped == "nothing promising is left"
    middles = boxes.reshape(-1, 2, 2).mean(axis=1)
    assert ((distances_to_boxes(middles, search.detections.corners) == 0).sum(axis=1) == 1).all()
    assert len(search.findings) == len(boxes)


def test_the_pixels_seen_do_not_grow_with_the_image():
    sizes = []

    def counted(pixels):
        sizes.append(pixels[..., 0].size)
        return red(pixels)

    search = gf.Search(painted(PATCHES * 7, (4000, 6000)), counted)
    assert bounds(search) == pytest.approx(in_order(PATCHES * 7), abs=5)
    assert sizes[0] < 1.02 * GLANCE_PIXELS
    assert max(sizes[1:]) < MOST_WINDOW_PIXELS
    assert sum(sizes[1:]) == search.pixels_examined


@given(st.floats(-40, 40))
def test_a_crop_is_level_and_the_right_way_up(angle):
    label = np.zeros((300, 400, 3), np.uint8)
    label[130:170, 100:300], label[130:150, 100:200] = 90, 250
    turn = cv2.getRotationMatrix2D((200, 150), angle, 1)
    corners = np.array([[100, 130, 1], [300, 130, 1], [300, 170, 1], [100, 170, 1]]) @ turn.T
    crop = Finding(corners, 1, None, cv2.warpAffine(label, turn, (400, 300))).crop(margin=0)
    assert crop.shape[:2] == pytest.approx((40, 200), abs=2)
    assert np.abs(cv2.resize(crop, (200, 40)) - label[130:170, 100:300].astype(int)).mean() < 12


def test_an_upright_crop_keeps_the_pixels_as_they_are():
    image = np.random.default_rng(0).integers(0, 256, (50, 40_000, 3), np.uint8)
    corners = np.array([[39_000, 10], [39_080, 10], [39_080, 30], [39_000, 30]], np.float32)
    assert np.array_equal(Finding(corners, 1, None, image).crop(0.25), image[5:35, 38_995:39_085])


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"fixations": 0}, "fixations must be a whole number"),
        ({"fixations": 10**6}, "at most 10,000"),
        ({"seconds": float("nan")}, "seconds must be a positive"),
        ({"glance_megapixels": 100}, "0.01 to 16 megapixels"),
        ({"target": "?"}, "a few words"),
        ({"target": np.full((5, 8), 255)}, "from 0 to 1"),
        ({"target": np.full((5, 8), np.nan)}, "from 0 to 1"),
        ({"target": np.ones((800, 500))}, "transpose"),
        ({"target": lambda pixels: pixels}, "2-D array"),
        ({"target": gf.Target(red, lambda pixels: [1, 2, 3])}, "rows of"),
        ({"target": gf.Target(red, lambda pixels: [[50, 50, 9, 9]])}, "not width and height"),
    ],
)
def test_mistakes_are_named(options, message):
    with pytest.raises(ValueError, match=message):
        gf.Search(painted(PATCHES), **options).run()
