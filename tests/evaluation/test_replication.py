import numpy as np
import pandas as pd
import pytest
from PIL import Image

import gazeforage as gf
from gazeforage.evaluation import Dataset
from gazeforage.evaluation.replication import scheduled_trials, simulate_like
from gazeforage.guidance.parameters import WalkParameters
from gazeforage.model import model_for
from gazeforage.perception.video import VideoWriter
from gazeforage.settings import Viewing
from gazeforage.trials import simulate_trials

# Image, observer, start, fixations after it, viewing time and group.
TRIALS = [
    ("a.png", "p1", (30.5, 20), 4, np.nan, "young"),
    ("a.png", "p2", None, 7, np.nan, "old"),
    ("a.png", "p3", (170, 100), 2, 2500, "old"),
    ("b.png", "p2", (10, 110), 3, 900, "old"),
    ("c.mp4", "p1", (150, 30), 2, np.nan, "young"),
    ("c.mp4", "p3", (20, 30), 2, 600, "old"),
]


@pytest.fixture(scope="module")
def study(tmp_path_factory):
    folder, picture = tmp_path_factory.mktemp("study"), gf.sample_image()[::5, ::4].copy()
    Image.fromarray(picture).save(folder / "a.png")
    Image.fromarray(picture[::-1]).save(folder / "b.png")
    with VideoWriter(folder / "c.mp4") as writer:
        for number in range(15):
            writer.write(picture, number / 10)
    rows = [
        (image, observer, index, *(start if index == 0 else (50, 50)), np.nan, 200.0)
        for image, observer, start, count, *_ in TRIALS
        for index in range(start is None, count + 1)
    ]
    columns = ["image", "observer", "index", "x", "y", "onset_ms", "duration_ms"]
    files = {name: folder / name for name in ("a.png", "b.png", "c.mp4")}
    images = pd.DataFrame({"width": 200, "height": 120, "pixels_per_degree": 8.0}, list(files))
    trials = pd.DataFrame(TRIALS).set_axis(
        [*columns[:2], "s", "n", "viewing_time_ms", "group"], axis=1
    )
    return Dataset(
        pd.DataFrame(rows, columns=columns),
        images,
        image_files=files,
        trials=trials.drop(columns=["s", "n"]),
    )


def test_each_trial_keeps_its_observer_start_length_and_conditions(study):
    simulated = simulate_like(study, gf.load_model("human").with_parameters({"pause_ms": 0}))
    pd.testing.assert_frame_equal(simulated.trials, study.trials, check_dtype=False)
    paths = simulated.fixations.groupby(["image", "observer"])
    for image, observer, start, count, viewing_ms, _ in TRIALS:
        path = paths.get_group((image, observer))
        assert path[["x", "y"]].iloc[0].tolist() == list(start or (100, 60))
        end_ms = (path.onset_ms + path.duration_ms).max()
        if image == "c.mp4" and np.isnan(viewing_ms):
            assert 1380 < end_ms < 1501
        elif np.isnan(viewing_ms):
            assert path["index"].tolist() == list(range(count + 1))
        else:  # unless a saccade is under way, a fixation ends with the trial
            assert viewing_ms - 150 < end_ms < viewing_ms + 0.02


def test_a_person_is_the_same_kind_of_observer_on_every_image(study):
    kinds = tuple({"all.duration": np.log(ms)} for ms in (100, 200, 300))
    stills = study.without(study.fixations["image"] == "c.mp4", "videos")
    first = simulate_like(stills, gf.Model("kinds", walk=WalkParameters({}, kinds))).fixations
    first = first.query("index == 0")
    assert first.groupby("observer").duration_ms.nunique().max() == 1
    assert first.duration_ms.nunique() == 3


def test_repeats_are_further_scanpaths_of_the_same_people(study):
    model = gf.load_model("human")
    (once, *_), (twice, *_) = (
        scheduled_trials(study, gf.load_model("human"), repeats) for repeats in (1, 2)
    )
    assert twice.labels["observer"].tolist()[2:4] == ["p3 (repeat 1)", "p1 (repeat 2)"]
    few, more = (simulate_trials(t.path, model, t, Viewing()).rows for t in (once, twice))
    np.testing.assert_array_equal(more[: len(few)], few)
    assert not np.isin(more[len(few) :]["x"], few[few["index"] > 0]["x"]).any()


def test_typical_scanpaths_have_their_trials_start_and_length(study):
    trials = next(scheduled_trials(study, gf.load_model("human")))
    part = simulate_trials(trials.path, gf.load_model("human"), trials, Viewing(typical=True))
    rows = part.rows
    assert rows[rows["index"] == 0]["x"].tolist() == [30.5, 100, 170]
    assert np.bincount(rows["observer"])[1:3].tolist() == [5, 8]
    assert 2200 < (rows["onset_ms"] + rows["duration_ms"])[-1] <= 2500


def test_a_search_of_a_video_ends_at_its_own_trials_limit(study, tmp_path):
    with VideoWriter(clip := tmp_path / "c.mp4") as writer:
        for number in range(12):
            writer.write(gf.sample_image()[::5, ::4].copy(), float(number))
    clips = study.without(study.fixations["image"] != "c.mp4", "pictures")
    trials = clips.trials[["image", "observer"]].assign(saccades_allowed=[2, np.nan])
    people = Dataset(clips.fixations, clips.images, image_files={"c.mp4": clip}, trials=trials)
    simulated = simulate_like(people, model_for(None, find=np.zeros((6, 10))))
    limited, free = simulated.fixations.groupby("observer")["index"].max()
    assert limited == 2 < free
    assert simulated.trials["outcome"].tolist() == ["limit", "gave_up"]


def test_a_search_is_not_told_how_long_the_recorded_one_took(study):
    trials = study.trials.assign(viewing_time_ms=[400, 900, 5000, 700, 300, 600])
    people = Dataset(study.fixations, study.images, image_files=study.image_files, trials=trials)
    scheduled = scheduled_trials(people, model_for(None, find="face"))
    assert {ms for each in scheduled for ms in each.schedule.duration_ms} == {5000}


def test_a_viewing_time_in_seconds_is_refused(study):
    wrong = Dataset(
        study.fixations,
        study.images,
        image_files=study.image_files,
        trials=study.trials.assign(viewing_time_ms=3),
    )
    with pytest.raises(ValueError, match=r"p1 on a\.png is 3; give milliseconds"):
        simulate_like(wrong)


def trials_on_a_picture(study, rows, viewing_ms=np.nan):
    """Rows of observer, index, onset and duration."""
    table = pd.DataFrame(rows, columns=["observer", "index", "onset_ms", "duration_ms"])
    table = table.assign(image="a.png", x=50.0, y=50.0)[study.fixations.columns]
    trials = table[["image", "observer"]].drop_duplicates().assign(viewing_time_ms=viewing_ms)
    return Dataset(table, study.images, image_files=study.image_files, trials=trials)


def test_without_a_viewing_time_trials_differ_in_pace_as_recorded_about_the_models_own(study):
    rows = [("quick", index, np.nan, 300.0) for index in range(1, 7)]
    rows += [("slow", index, np.nan, 900.0) for index in range(1, 3)]
    walk = WalkParameters({"all.duration": np.log(150), "pause_ms": 10})
    paths = simulate_like(trials_on_a_picture(study, rows), gf.Model("steady", walk=walk)).fixations
    means = paths.query("index > 0").groupby("observer").duration_ms.mean()
    assert means.tolist() == pytest.approx([100, 300])
    gaps = paths.groupby("observer").onset_ms.diff() - paths.duration_ms.shift()
    assert gaps.dropna().between(31, 100).all()


@pytest.mark.parametrize(
    ("last_ms", "ending"), [(500.0, "cut"), (700.0, "whole"), (300.0, "dropped"), (9e4, "cut")]
)
def test_the_last_fixation_ends_as_the_recorded_ones_do(study, last_ms, ending):
    rows = [(name, *row) for name in "abc" for row in [(0, 0.0, 450.0), (1, 500.0, last_ms)]]
    model = gf.Model("slow", walk=WalkParameters({"all.duration": np.log(400)}))
    paths = simulate_like(trials_on_a_picture(study, rows, 1000), model).fixations
    last = paths.groupby("observer").last()
    assert last["index"].tolist() == [1 if ending == "dropped" else 2] * 3
    cut_ms = 1000 - last.onset_ms.to_numpy()
    assert last.duration_ms.tolist() == pytest.approx(cut_ms if ending == "cut" else [400] * 3)


@pytest.mark.parametrize(("last_ms", "is_cut"), [(250.0, True), (400.0, False), (480.0, False)])
def test_without_onsets_the_last_fixation_is_cut_only_if_theirs_are_short(study, last_ms, is_cut):
    durations = [300.0, 400.0, last_ms]
    rows = [(f"p{n}", i, np.nan, ms) for n in range(30) for i, ms in enumerate(durations)]
    model = gf.Model("slow", walk=WalkParameters({"all.duration": np.log(400)}))
    paths = simulate_like(trials_on_a_picture(study, rows, 1000), model).fixations
    last = paths.groupby("observer").last()
    assert (last.onset_ms + last.duration_ms).max() == pytest.approx(1000 if is_cut else 1300, 0.05)
