import itertools
from dataclasses import replace

import numpy as np
import pytest
from scipy import stats

from gazeforage.guidance.batch import plan_scanpaths, sample_scanpaths
from gazeforage.guidance.density import TERM_SETS, TERMS
from gazeforage.guidance.fixations import positions
from gazeforage.guidance.gradient import log_likelihood_slopes
from gazeforage.guidance.grid import Grid
from gazeforage.guidance.landscape import Landscape
from gazeforage.guidance.likelihood import (
    Trials,
    bits_in_turn,
    bits_over_uniform,
    next_cell_chances,
    replay_shifts,
)
from gazeforage.guidance.parameters import KERNEL_SHAPES, RECOVERY_SHAPES, SHAPES, WalkParameters

GRID = Grid.over(240, 160, 20)
RNG = np.random.default_rng(0)
LANDSCAPE = Landscape.from_maps(GRID, *RNG.random((5, 6, 9)) ** 3)
WEIGHTS = [f"{scope}.{term}" for term in TERMS for scope in ("all", "fly_saliency")]
CHOICES = ["all.to_feed", "feed.to_feed", "all.to_feed@value", "fly.to_value", "feed.length@stay"]
CHOICES += ["all.to_feed@lasting", "fly.to_value@brief", "fly.length@recent_length"]
LOG_NORMAL = tuple(stats.norm(0, 0.5).ppf(np.linspace(5e-4, 1 - 5e-4, 401)))
RICH = WalkParameters(
    dict(zip(WEIGHTS + CHOICES, RNG.normal(0, 0.4, 200).tolist(), strict=False))
    | {"all.duration": 5.3, "all.to_feed@lasting": -1.5, "all.duration@last_duration": 0.3},
    ({"all.length": 1.0}, {"all.length": -1.0, "all.to_feed": 1.0, "all.duration": 0.5}),
    LOG_NORMAL,
)


def sample(walk, observers, fixations, landscape=LANDSCAPE, timed=False):
    plan = plan_scanpaths(walk, landscape, 0, range(1, observers + 1), fixations)
    rows = sample_scanpaths(walk, landscape, plan, np.uint64(7))
    columns = np.column_stack([positions(rows), rows["duration_ms"]])
    return columns.reshape(observers, -1, 3)[..., : 2 + timed]


def trials(paths, landscape=LANDSCAPE):
    return Trials.of([np.array(p, float) for p in paths], landscape, None)


def cells_of(points):
    column, row = GRID.to_cells(points[..., :2] + 5e-4).astype(int).T
    return row * GRID.columns + column


def test_a_flight_is_kernel_times_landscape_times_depletion():
    values = {"all.to_feed": -30, "all.value": 0.7, "all.inhibition": -1.5, "flight_scale_deg": 2}
    history = GRID.to_pixels([[5.5, 4.5], [20.5, 15.5]])
    chances = next_cell_chances(WalkParameters(values), trials([history]))
    row, column = np.mgrid[: GRID.rows, : GRID.columns]
    before, now = (
        ((column - x) ** 2 + (row - y) ** 2 + 0.3) * 0.35**2 for x, y in [(5, 4), (20, 15)]
    )
    depletion = np.exp(-now / 8) + np.exp(-0.3) * np.exp(-before / 8)
    direct = (1 + now / 4) ** -1.5 * LANDSCAPE.height("value") ** 0.7 * np.exp(-1.5 * depletion)
    np.testing.assert_allclose(chances, direct / direct.sum(), rtol=2e-3)


def test_feeding_is_gaussian_about_the_gaze():
    walk = WalkParameters({"all.to_feed": 30, "feed_scale_deg": 0.8})
    offsets = np.diff(sample(walk, 4000, 1, Landscape.from_maps(GRID)), axis=1)[:, 0] / 20
    assert offsets.std(0) == pytest.approx([0.8, 0.8], rel=0.04)
    assert (stats.normaltest(offsets).pvalue > 0.01).all()


def mean_landing_deg(values, history_deg):
    """On a map with one Gaussian peak, at (6, 4) degrees and with an SD of 1."""
    y, x = (np.mgrid[: GRID.rows, : GRID.columns] + 0.5) * GRID.cell_deg
    landscape = Landscape.from_maps(GRID, value=np.exp(-((x - 6) ** 2 + (y - 4) ** 2) / 2))
    walk = WalkParameters({"all.to_feed": -30, "flight_scale_deg": 1e4, "all.value": 3} | values)
    chances = next_cell_chances(walk, trials([20 * np.array(history_deg)], landscape))
    return np.array([(x * chances).sum(), (y * chances).sum()])


@pytest.mark.parametrize(("term", "axis"), [("slope_x", 0), ("slope_y", 1)])
def test_a_weight_on_the_slope_displaces_a_gaussian_peak(term, axis):
    """The blurred peak has a variance of 1.49, so a weight w moves its cube by w / 1.49 / 3."""
    plain, moved = (mean_landing_deg({f"all.{term}": w}, [(1, 1)]) for w in (0, 1))
    assert moved - plain == pytest.approx(-np.eye(2)[axis] / 1.49 / 3, abs=0.03)


@pytest.mark.parametrize("start", [(1, 4), (11, 4)])
def test_undershoot_falls_on_the_near_side_from_either_direction(start):
    plain, short = (mean_landing_deg({"all.undershoot_x": w}, [start]) for w in (0, 1))
    assert (short - plain)[0] == pytest.approx(np.sign(start[0] - 6) / 1.49 / 3, abs=0.03)


@pytest.mark.parametrize(("error_deg", "count"), [(-0.55, 3), (0.55, 3), (2.0, 60)])
def test_a_trials_offset_from_things_is_expected_to_last_within_a_limit(error_deg, count):
    history = [(1, 1), *[(5.95, 4 + error_deg)] * count]
    plain, lasting = (mean_landing_deg({"all.slope_y@offset_y": w}, history) for w in (0, 4))
    offset = min(error_deg / 1.49 * count / (count + 3), 0.3)
    assert lasting - plain == pytest.approx([0, 4 * offset / 1.49 / 3], abs=0.06)


def test_the_first_sampled_shift_follows_the_density():
    paths = sample(RICH, 40_000, 1)
    expected = len(paths) * next_cell_chances(RICH, trials([paths[0, :1]])).ravel()
    counts = np.bincount(cells_of(paths[:, 1]), minlength=len(expected))
    groups = np.searchsorted(np.arange(100, len(paths) - 100, 100), expected.cumsum())
    observed, expected = np.bincount(groups, counts), np.bincount(groups, expected)
    used = expected > 0
    expected *= observed[used].sum() / expected[used].sum()
    assert stats.chisquare(observed[used], expected[used]).pvalue > 0.01


@pytest.mark.parametrize("timed", [False, True])
def test_later_shifts_follow_the_density_given_their_history(timed):
    """Ranked by chance, the sampled cell has a uniform quantile; not so for another walk."""
    paths = sample(RICH, 2000, 5, timed=timed)

    def fit(walk):
        ranks = []
        for path, share in zip(paths, np.random.default_rng(1).random(len(paths)), strict=True):
            chances = next_cell_chances(walk, trials([path[:-1]])).ravel()
            chosen = chances[cells_of(path[-1])]
            ranks.append(chances[chances < chosen].sum() + share * chosen)
        return stats.kstest(ranks, "uniform").pvalue

    assert fit(RICH) > 0.01
    assert fit(replace(RICH, observers=RICH.observers[1:])) < 1e-3


def test_the_forward_algorithm_equals_the_sum_over_all_hidden_sequences():
    laid, kind = trials(sample(RICH, 1, 4)), np.array([1])
    replayed, _ = replay_shifts(RICH, laid, kind)
    total = 0.0
    for regimes in itertools.product(range(4), repeat=4):
        chance, last = 1.0, 1
        for step, regime in enumerate(regimes):
            action, on_value = divmod(regime, 2)
            feed, value = replayed.to_feed[0, step, :, last], replayed.to_value[0, step, :, action]
            chance *= np.mean((1 - feed if action else feed) * (value if on_value else 1 - value))
            chance, last = chance * np.exp(replayed.log_chance[0, step, regime]), action
        total += chance
    assert log_likelihood_slopes(RICH, [laid], kind, [])[0] == pytest.approx(np.log(total))


@pytest.mark.parametrize("timed", [False, True])
def test_scores_are_the_density_at_the_next_cell_for_ragged_scanpaths(timed):
    long, short = sample(RICH, 2, 5, timed=timed)
    paths = [long, short[:3]]
    expected = [
        next_cell_chances(RICH, trials([path[:n]])).ravel()[cells_of(path[n])]
        for path in paths
        for n in range(1, len(path))
    ]
    bits = np.log2(np.array(expected) * GRID.rows * GRID.columns)
    np.testing.assert_allclose(bits_over_uniform(RICH, trials(paths)), bits, atol=1e-3)


@pytest.mark.parametrize("timed", [False, True])
def test_the_gradient_matches_finite_differences(timed):
    walk = RICH.updated({"yield_count": 1.5})
    laid = trials(
        sample(replace(RICH, values={"all.value": 1, "all.duration": 5}), 150, 6, timed=timed)
    )
    kinds, names = (
        np.arange(150) % 2,
        [*KERNEL_SHAPES, *RECOVERY_SHAPES, "yield_count", *WEIGHTS[::3], *CHOICES],
    )
    scores = log_likelihood_slopes(walk, [laid], kinds, names)[1][laid.scored]

    def moved(name, step):
        value = walk[name] * np.exp(step) if name in SHAPES else walk[name] + step
        return log_likelihood_slopes(walk.updated({name: value}), [laid], kinds, [])[0]

    for name, slopes in zip(names, scores.T, strict=True):
        difference = (moved(name, 0.02) - moved(name, -0.02)) / 0.04
        noise = float(np.linalg.norm(slopes))
        assert slopes.sum() == pytest.approx(difference, abs=noise + 0.02, rel=0.03), name


def test_the_betas_counts_remember_what_each_look_found():
    """Flights that must end on a proto-object, on two maps whose objects lie apart."""
    left, right = np.zeros((2, 6, 9))
    left[2:4, 1], right[2:4, 7] = 1, 1
    landscape = Landscape.from_maps(GRID, saliency=left, value=right)
    values = {"all.to_feed": -30, "fly.object": 30, "all.to_value": np.log(3), "yield_count": 2.0}
    walk, (miss, find) = WalkParameters(values), [(40, 80), (200, 80)]
    for looks, finds in [([], 0), ([find] * 3, 3), ([miss, miss, find], 1)]:
        chances = next_cell_chances(walk, trials([[(120, 80), *looks]], landscape))
        mean = (1.5 + 2 * finds) / (2 + 2 * len(looks))
        assert chances[landscape.labels("value") > 0].sum() == pytest.approx(mean, abs=1e-4)
    # That is Polya's urn, so the count of flights to value is beta-binomial.
    on_value = (sample(walk, 4000, 6, landscape)[:, 1:, 0] > 120).sum(1)
    expected = 4000 * stats.betabinom(6, 0.75, 0.25).pmf(range(7))
    assert stats.chisquare(np.bincount(on_value), expected).pvalue > 0.01


@pytest.mark.parametrize("terms", TERM_SETS[:2])
@pytest.mark.parametrize("to_feed", [-1.0, 30.0])
def test_skipped_terms_and_regimes_leave_scores_equal_to_the_density(to_feed, terms):
    values = dict.fromkeys([f"all.{term}" for term in terms], 0.3)
    walk = WalkParameters(values | {"all.to_feed": to_feed, "feed_scale_deg": 0.8})
    with_all_terms = walk.updated({"all.same_object": 1e-9})
    assert (len(walk.term_set), len(with_all_terms.term_set)) == (TERM_SETS.index(terms) + 1, 3)
    path = np.array([(120, 80), (130, 70), (200, 60), (190, 70), (100, 90)])
    expected = [
        next_cell_chances(with_all_terms, trials([path[:n]])).ravel()[cells_of(path[n])]
        for n in range(1, 5)
    ]
    bits = np.log2(np.array(expected) * GRID.rows * GRID.columns)
    np.testing.assert_allclose(bits_over_uniform(walk, trials([path])), bits, atol=2e-3)


def test_an_unknown_duration_is_summed_over():
    walk, shares = replace(RICH, observers=({},)), np.arange(0.1, 1, 0.2)
    durations = np.exp(5.3 + stats.norm(0, 0.5).ppf(shares))
    given = [next_cell_chances(walk, trials([[(120, 80, ms)]])) for ms in durations]
    unknown = next_cell_chances(walk, trials([[(120, 80, np.nan)]]))
    np.testing.assert_allclose(unknown, np.mean(given, axis=0), rtol=1e-5)
    assert np.abs(given[0] - given[-1]).sum() > 0.3


def test_kinds_that_share_a_regime_score_as_the_mixture_of_each_alone():
    kinds = ({"fly.length": 1.0}, {"fly.length": 1.0, "all.to_feed": 2.0}, {"feed.value": 1.0})
    laid = trials(sample(RICH, 3, 4))
    each = [bits_over_uniform(replace(RICH, observers=(kind,)), laid) for kind in kinds]
    mixed = bits_over_uniform(replace(RICH, observers=kinds), laid).reshape(3, 4).sum(1)
    expected = np.log2(np.mean(2 ** np.reshape(each, (3, 3, 4)).sum(2), axis=0))
    np.testing.assert_allclose(mixed, expected, atol=1e-3)


def test_durations_are_scored_by_their_density_given_the_last_one():
    values = {"all.duration": 5.3, "all.duration@last_duration": 0.5, "all.spread@second": -0.7}
    path = [(120, 80, np.nan), (60, 60, 240), (90, 70, 150), (200, 90, 320)]
    bits = bits_in_turn(WalkParameters(values, duration_quantiles=LOG_NORMAL), trials([path]))
    means = 5.3 + 0.5 * np.log([1, 240 / 200, 150 / 200])
    density = stats.norm(means, [0.5 * np.exp(-0.7), 0.5, 0.5]).pdf(np.log([240, 150, 320]))
    expected = np.log2(density * np.log(10_000 / 20))
    np.testing.assert_allclose(bits.durations[0], [0, *expected], atol=0.02)


def test_pauses_are_log_normal_about_each_observers_mean():
    values = {"pause_ms": 50, "pause_spread": 0.6, "all.pause": np.log(2), "all.duration": 5}
    walk = WalkParameters(values)
    plan = plan_scanpaths(walk, LANDSCAPE, 0, [1], 4000)
    rows = sample_scanpaths(walk, LANDSCAPE, plan, np.uint64(7))
    amplitudes = np.hypot(*np.diff(GRID.to_cells(positions(rows)), axis=0).T) * GRID.cell_deg
    pauses = np.diff(rows["onset_ms"]) - rows["duration_ms"][:-1] - 21 - 2.2 * amplitudes
    assert stats.kstest(np.log(pauses), stats.norm(np.log(100) - 0.18, 0.6).cdf).pvalue > 0.01


@pytest.mark.parametrize("name", ["all.length@brief", "all.to_feed@last_duration"])
def test_a_duration_cannot_reach_the_places_by_another_way(name):
    with pytest.raises(ValueError, match="goes only with"):
        WalkParameters({name: 1})
