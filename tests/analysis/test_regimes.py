import numpy as np
import pytest
from scipy import integrate, stats
from sklearn.metrics import adjusted_rand_score

import engine
from benchmarks import regimes, simulated
from engine.stats.classes import pursuit

# The splitting recipe's median angles at 10 stations, as first measured for these mixtures.
ANGLES = [2.6, 2.8, 4.7, 2.2, 2.9, 2.7, 4.2, 4.5]


@pytest.mark.parametrize(("case", "angle"), list(zip(regimes.MIXTURES, ANGLES, strict=True)))
def test_fishers_subspace_is_found_without_labels(case, angle):
    median, right, _ = regimes.accuracy(*case, p=10, runs=5)
    assert median < 1.5 * angle and right == 1


@pytest.mark.parametrize("method", ["pursuit", "moments"])
@pytest.mark.parametrize("case", [((50, 50), 4), ((80, 20), 4), ((60, 30, 10), 5)])
def test_the_books_methods_find_it_too(method, case):
    assert regimes.accuracy(*case, p=10, runs=3, method=method)[0] < 9


@pytest.mark.parametrize("noise", regimes.NOISE)
def test_noise_has_no_regimes(noise):
    assert regimes.false_regimes(noise, 1_000, 5, runs=4) == 0


def test_many_random_walks_are_not_combined_into_a_step():
    assert regimes.false_regimes("Random walks", 2_000, 50, runs=5) == 0


def test_it_says_why_there_are_none(rng):
    names = {"Gaussian": "none", "Lognormal": "tail", "AR(1), phi 0.99": "wandering"}
    for noise, verdict in names.items():
        found = engine.find_subspace(regimes.NOISE[noise](rng, 2_000, 6))
        assert found.verdict == verdict and found.axes.shape == (6, 0) and not found.classes.any()
    coarse = engine.find_subspace((0.8 * simulated.rows(rng, 2_000, 3)).round())
    assert coarse.verdict == "none"


@pytest.mark.parametrize("beta", [0.0, 1.0])
def test_the_index_matches_quadrature_and_its_gradient_differences(rng, beta):
    z = np.column_stack(
        [rng.choice([-2, 2], 200_000) + rng.normal(size=200_000), rng.normal(size=200_000)]
    )
    z /= z.std(axis=0)
    smoothed, mean = np.sqrt((1 / 5 + 0.09) / 1.09), 2 / np.sqrt(5 * 1.09)

    def f(y):
        return stats.norm.pdf(y, [-mean, mean], smoothed).mean()

    expected = (
        np.log(2 * np.pi * np.e) / 2 + integrate.quad(lambda y: f(y) * np.log(f(y)), -6, 6)[0]
    )
    if beta:
        expected = np.log(integrate.quad(lambda y: f(y) ** 2, -6, 6)[0] * 2 * np.sqrt(np.pi))
    angles = np.array([0.0, 0.3, 0.301])
    values, gradient = pursuit.index(z, np.array([np.cos(angles), np.sin(angles)]), beta)
    assert values[0] == pytest.approx(expected, abs=0.004)
    assert gradient[:, 1] @ [-np.sin(0.3), np.cos(0.3)] == pytest.approx(
        (values[2] - values[1]) / 0.001, rel=0.02
    )


def test_the_penguin_species_appear_without_their_labels(shared):
    table = engine.read(shared / "penguins/penguins.csv")
    found = engine.find_subspace(table)
    assert found.axes.shape == (4, 2) and np.flatnonzero(found.classes < 0).tolist() == [3, 271]
    assert adjusted_rand_score(table.labels["species"], found.classes) > 0.9


def in_modes(rng, n, run=300, phi=0.8):
    y = np.arange(n) // run % 3
    return simulated.rows(rng, n, 6, phi) + 5 * np.eye(3, 6)[y], y


@pytest.mark.parametrize("n", [2_000, 60_000])
def test_modes_in_time_are_found_through_gaps_constants_and_wild_rows(rng, n):
    x, y = in_modes(rng, n)
    x[rng.random(x.shape) < 0.03] = np.nan
    x[5, 4], x[:, 5] = 1e9, 7.0
    found = engine.find_subspace(x)
    assert found.axes.shape == (6, 2) and not found.axes[5].any()
    assert np.mean(found.classes == y) > 0.97


@pytest.mark.parametrize("method", ["kmeans", "ward"])
def test_clusters_say_whether_they_are_real(rng, method):
    x, y = in_modes(rng, 900, phi=0)
    found = engine.cluster(x[:, :3], method)
    assert found.verdict == "regimes" and np.mean(found.classes == y) > 0.97
    assert "none of them is" in engine.cluster(simulated.rows(rng, 900, 3), method, 3).summary


def test_a_baseline_per_mode_covers_late_modes_and_recognises_them_in_new_rows(rng):
    x, _ = in_modes(rng, 1_500, run=500, phi=0)
    study = engine.study(engine.find_subspace(x).labelled(), by="mode", recognise_modes=True)
    assert len(study.baseline.charts) == 3 and study.verdict.state == "in control"
    new, y = in_modes(rng, 900, phi=0)
    new[800, 4] += 9
    scores = engine.load(study.baseline.to_json()).score(new)
    assert np.mean(scores["mode"].to_numpy() == np.array(["Mode A", "Mode B", "Mode C"])[y]) > 0.99
    assert scores["out_of_control"].mean() < 0.02 and scores["top_station"][800] == "x5"
