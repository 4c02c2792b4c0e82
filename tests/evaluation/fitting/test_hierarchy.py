import numpy as np
import pytest

from gazeforage.evaluation.fitting.hierarchy import MixedModel, Prior, QuadraticTrials


def test_the_solution_equals_that_of_the_whole_linear_system():
    rng, people, levels = np.random.default_rng(0), np.arange(40) % 5, np.arange(40) % 3 // 2
    roots = rng.normal(size=(40, 2, 2))
    trials = QuadraticTrials(
        people, levels, np.arange(40), rng.normal(size=(40, 2)), roots @ roots.mT
    )
    prior, spread = Prior(np.array([1.0, -1.0]), np.array([2.0, 3.0])), np.array([0.3, 0.6])
    precision = np.concatenate([np.tile(prior.sd, 2), np.tile(spread, 5)]) ** -2
    matrix, vector = np.diag(precision), precision * np.pad(np.tile(prior.mean, 2), (0, 10))
    for t in range(40):
        design = np.kron(np.isin(range(7), [levels[t], 2 + people[t]]), np.eye(2))
        matrix += design.T @ trials.information[t] @ design
        vector += design.T @ trials.linear[t]
    mixed = MixedModel(trials, prior, spread)
    solution = np.concatenate([mixed.means, mixed.offsets]).ravel()
    assert solution == pytest.approx(np.linalg.solve(matrix, vector))
    assert mixed.offset_variances().ravel() == pytest.approx(np.diag(np.linalg.inv(matrix))[4:])


@pytest.mark.parametrize("within", [False, True])
def test_the_group_test_keeps_its_level_and_the_spread_is_recovered(within):
    """Groups of 4 and 12 observers, or two conditions to which each responds in their own way."""
    rng, rejected, spreads = np.random.default_rng(0), [], []
    people, images = np.indices((16, 10)).reshape(2, -1)
    levels = images % 2 if within else (people < 4).astype(int)
    for _ in range(60):
        values = (
            rng.normal(0, 0.5, (16, 8))[people] + rng.normal(0, 0.3, (16, 2, 8))[people, levels]
        )
        values += rng.normal(size=values.shape)
        trials = QuadraticTrials(people, levels, images, values, np.tile(np.eye(8), (160, 1, 1)))
        mixed = MixedModel(trials, Prior(np.zeros(8), np.full(8, 10.0)), np.ones(8))
        mixed.estimate_spread()
        rejected += list(
            mixed.errors(np.array([[1, -1]])).p_values(-np.diff(mixed.means.T)[:, 0]) < 0.05
        )
        spreads.append(mixed.spread)
    assert 0.01 < np.mean(rejected) < 0.07
    assert np.mean(spreads) == pytest.approx(np.sqrt(0.5**2 + 0.3**2 / (1 + within)), rel=0.1)
