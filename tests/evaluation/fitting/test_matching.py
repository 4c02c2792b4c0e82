from dataclasses import replace

import numpy as np
import pytest

from gazeforage.evaluation.fitting import matching, statistics
from gazeforage.evaluation.fitting.free_parameters import FreeParameters
from gazeforage.evaluation.fitting.nearest_walk import Simulation, nearest_walk
from gazeforage.evaluation.fitting.pace import with_pace
from gazeforage.evaluation.fitting.recorded import Recorded
from gazeforage.guidance.batch import plan_scanpaths, sample_scanpaths
from gazeforage.guidance.fixations import positions
from gazeforage.guidance.grid import Grid
from gazeforage.guidance.landscape import Landscape
from gazeforage.guidance.likelihood import Trials, bits_over_uniform
from gazeforage.guidance.parameters import WalkParameters

GRID = Grid.over(240, 160, 20)
LANDSCAPE = Landscape.from_maps(GRID, value=np.random.default_rng(0).random((6, 9)) ** 6)
WALK = WalkParameters({"all.value": 1.0, "all.duration": 5.3}, duration_quantiles=(-0.7, 0.7))


def recordings(walk, images, fixations=None, viewing_ms=None, cut=False):
    made = []
    for key in range(images):
        plan = plan_scanpaths(walk, LANDSCAPE, 0, range(1, 16), fixations, viewing_ms)
        rows = sample_scanpaths(walk, LANDSCAPE, plan, np.uint64(1000 + key))
        left_ms = viewing_ms - rows["onset_ms"] if cut else np.inf
        table = np.column_stack([positions(rows), np.minimum(rows["duration_ms"], left_ms)])
        trials = Trials.of(np.split(table, np.flatnonzero(rows["index"] == 0)[1:]), LANDSCAPE, None)
        durations = np.where(trials.views >= 0, trials.durations_ms, np.nan)
        names, times = np.full(15, "anna"), np.full(15, viewing_ms or np.nan)
        made.append(Recorded(str(key), trials, names, durations * np.nan, durations, names, times))
    return made


def test_agreement_equals_a_loop_over_other_peoples_fixations():
    ours, people = (r.trials for r in recordings(WALK, 2, viewing_ms=1500))
    paths = statistics.Measured(ours, people)
    own, theirs = ([row[np.isfinite(row)] for row in side] for side in (paths.points, paths.people))
    found = {
        statistic: statistic(paths)
        for statistic in (statistics.wide_agreement, statistics.route_agreement)
    }
    for number, path in enumerate(own):
        others = theirs[:number] + theirs[number + 1 :]
        for i in range(1, len(path)):
            eighth = sorted(abs(path[i] - np.concatenate(others)))[7]
            route = min(
                abs(path[i] - other[j]) + abs(path[i - 1] - other[j - 1])
                for other in others
                for j in range(1, len(other))
            )
            assert [values[number, i] for values in found.values()] == pytest.approx(
                [eighth, route]
            )


@pytest.mark.parametrize("statistic", statistics.OF_AGREEMENT)
def test_there_is_no_agreement_without_people(statistic):
    trials = recordings(WALK, 1, 8)[0].trials
    assert np.isnan(statistic(statistics.Measured(trials, None))).all()
    assert np.isfinite(statistic(statistics.Measured(trials, trials))).any()


def test_the_nearest_walk_is_the_ridge_solution_of_a_linear_problem():
    names, rng = ["all.value", "all.length"], np.random.default_rng(0)
    slopes, wanted, root = rng.normal(size=(3, 2)), rng.normal(0, 0.3, 3), rng.normal(size=(3, 3))
    weights, shifts = root @ root.T, 1e6

    def simulate(walk, seed):
        means = slopes @ [walk[name] for name in names]
        return Simulation(means, np.ones(3), slopes, shifts * np.eye(2), shifts)

    walk = nearest_walk(FreeParameters(WalkParameters(), names), simulate, wanted, weights)
    pull = 2 * slopes.T @ weights
    expected = np.linalg.solve(np.eye(2) + pull @ slopes, pull @ wanted)
    assert [walk[name] for name in names] == pytest.approx(expected, abs=2e-3)


def test_a_statistic_that_is_named_twice_counts_about_once():
    values = np.random.default_rng(0).random((4000, 6, 1)) < 0.5
    once = matching._weights([values - 0.5], np.ones(1))
    twice = matching._weights([np.tile(values - 0.5, 2)], np.ones(2))
    assert once.sum() == pytest.approx(1 / 2 / 0.25 / (1 + matching.LEAST_RIDGE), rel=0.1)
    assert 1 < twice.sum() / once.sum() < 1.2


def test_agreement_is_matched_on_unseen_images_only():
    sharp, blunt = (recordings(WALK.updated({"all.value": w}), 12, 8) for w in (2.0, 0.5))
    agreement = matching.Matching({statistics.wide_agreement: 300.0}, ("all.value",))
    alone, beside = (
        matching.match_statistics(WALK, sharp, agreement, learnt)["all.value"]
        for learnt in ([], blunt)
    )
    assert alone == pytest.approx(2.0, abs=0.25)
    assert beside == pytest.approx(alone, abs=0.15)


def test_a_viewing_time_that_leaves_room_for_no_saccade_does_no_harm():
    data = recordings(WALK, 4, viewing_ms=1500)
    data[0] = replace(data[0], viewing_ms=np.full(15, 30.0))
    walk = matching.match_statistics(WALK, data, matching.LIKE_PEOPLE._replace(rounds=1))
    before, after = (bits_over_uniform(w, data[1].trials).mean() for w in (WALK, walk))
    assert after == pytest.approx(before, abs=0.1)


@pytest.mark.parametrize("duration_quantiles", [(-0.7, 0.7), (0.0, 0.0)])
def test_a_few_scanpaths_do_not_lead_a_true_model_astray(duration_quantiles):
    truth = replace(
        WALK.updated({"all.duration": np.log(200)}), duration_quantiles=duration_quantiles
    )
    first, second, *others = recordings(truth, 30, 5)
    walk = matching.match_statistics(truth, [first, second], matching.LIKE_PEOPLE)
    before, after = (
        np.mean([bits_over_uniform(w, r.trials).mean() for r in others]) for w in (truth, walk)
    )
    assert after > before - 0.025


@pytest.mark.parametrize("cut", [False, True])
def test_the_spread_of_pauses_is_recovered_however_trials_end(cut):
    truth = WALK.updated({"pause_ms": 100, "pause_spread": 0.8})
    data = recordings(truth, 150, viewing_ms=3000, cut=cut)
    start = replace(truth.updated({"pause_spread": 0.0, "pause_ms": 30}), observers=({},))
    walk = with_pace(start, data, {"anna": 0}, matching=False)
    assert walk["pause_spread"] == pytest.approx(0.8, abs=0.1)
    assert walk["pause_ms"] == pytest.approx(100, rel=0.08)
