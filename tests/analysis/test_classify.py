import json

import numpy as np
import polars as pl
import pytest
from numpy.testing import assert_allclose
from scipy import special, stats

import engine
from benchmarks import classification, simulated

METHODS = ["lda", "qda", "smoothed", "logistic", "tree", "knn"]
SHIFTS = {"normal": np.zeros(6), "leak": 4 * np.eye(6)[1], "fouling": -4 * np.eye(6)[4]}


def examples(rng, n=300, phi=0.6):
    return {name: simulated.rows(rng, n, 6, phi) + shift for name, shift in SHIFTS.items()}


def labelled(shared, case):
    frame = pl.read_csv(shared / case["data"][0], null_values="NA").rename(
        {"Species": "species"}, strict=False
    )
    return frame.filter(~pl.int_range(1, pl.len() + 1).is_in(case["rows_dropped"])).drop(
        "year", strict=False
    )


@pytest.mark.parametrize("method", ["lda", "qda"])
def test_posteriors_and_leave_one_out_match_mass(shared, reference, method):
    for case in reference("mass_lda_qda").values():
        frame, expected = labelled(shared, case), case[method]
        found = engine.fit_classifier(frame, "species", method=method).posteriors(frame)
        assert_allclose(found[case["classes"]], expected["posterior"], atol=1e-9)
        held_out = engine.compare_classifiers(frame, "species", methods=[method], folds=None)
        order = [held_out.classes.index(name) for name in case["classes"]]
        assert_allclose(held_out.posteriors()[:, order], expected["loo_posterior"], atol=1e-9)
        assert held_out.confusion()[np.ix_(order, order)].tolist() == expected["loo_confusion"]


def test_logistic_regression_matches_glm_and_nnet(shared, reference):
    for name, by in (
        ("penguins_sex", "sex"),
        ("iris_virginica", "species"),
        ("penguins_species_multinomial", "species"),
    ):
        case = reference("logistic")[name]
        frame = labelled(shared, case).sort(by, maintain_order=True)
        found = engine.fit_classifier(frame, by, method="logistic", stations=case["terms"][1:])
        assert_allclose(
            found.coefficients()[:, 1:].to_numpy().T, np.atleast_2d(case["coefficients"]), rtol=2e-4
        )
        fitted = found.posteriors(labelled(shared, case)).to_numpy()
        assert_allclose(fitted[:, 1] if fitted.shape[1] == 2 else fitted, case["fitted"], atol=1e-4)


def test_separated_classes_get_a_ridge(rng):
    found = engine.fit_classifier(
        {"a": rng.normal(size=(50, 2)), "b": 20 + rng.normal(size=(50, 2))}, method="logistic"
    )
    assert "ridge" in found.notes[-1] and found.coefficients()["b"].abs().max() < 10


def test_a_row_with_gaps_is_judged_exactly_on_the_rest(rng):
    data, row = examples(rng), np.array([[0.5, 2.0, np.nan, 0.1, np.nan, -1.0]])
    keep = ~np.isnan(row[0])
    logs = [
        stats.multivariate_normal(x[:, keep].mean(axis=0), np.cov(x[:, keep].T)).logpdf(
            row[0, keep]
        )
        for x in data.values()
    ]
    assert_allclose(
        engine.fit_classifier(data, method="qda").posteriors(row).row(0), special.softmax(logs)
    )


def test_priors_and_costs_move_the_boundary_as_bayes_says(rng):
    x = rng.normal(size=(400, 1))
    x = (x - x.mean()) / x.std(ddof=1)
    found = engine.fit_classifier(
        {"ok": x, "bad": x + 2}, method="lda", priors=[9, 1], costs={"bad": {"ok": 50}}
    )
    edge = 1 + np.log(9 / 50) / 2
    assert found.predict(np.array([[edge - 0.01], [edge + 0.01]]))["label"].to_list() == [
        "ok",
        "bad",
    ]


@pytest.mark.parametrize("method", METHODS)
def test_every_method_recognises_survives_saving_and_knows_what_it_does_not_know(rng, method):
    data, new = examples(rng), examples(rng)
    for x in (*data.values(), *new.values()):
        x[rng.random(x.shape) < 0.02] = np.nan
    fitted = engine.fit_classifier(data, method=method)
    loaded = engine.load_classifier(fitted.to_json())
    for name, x in new.items():
        x[7] = np.nan
        found = loaded.predict(x)
        assert found.equals(fitted.predict(x)) and found["label"][7] is None
        assert (found["label"] == name).mean() > 0.9 and found["confidence"].is_between(0, 1).all()
    assert (loaded.predict(new["normal"] + 7 * np.eye(6)[2])["label"] == "unknown").mean() > 0.9
    assert (loaded.predict(new["leak"] + SHIFTS["leak"])["label"] == "leak").mean() > 0.9


def test_smoothing_looks_only_back_and_spares_shuffled_rows(rng):
    fitted = engine.fit_classifier(examples(rng, phi=0.8), method="smoothed")
    x, truth = np.vstack(list(examples(rng, phi=0.8).values())), np.repeat(list(SHIFTS), 300)
    found, order = fitted.predict(x), rng.permutation(900)
    assert found["label"][:400].equals(fitted.predict(x[:400])["label"])
    assert (found["label"].to_numpy() == truth).mean() > 0.95
    assert (fitted.predict(x[order])["label"].to_numpy() == truth[order]).mean() > 0.95


def test_samples_sorted_by_class_are_never_smoothed(rng):
    assert "smoothed" not in engine.compare_classifiers(examples(rng, phi=0)).methods


def test_the_comparison_is_not_fooled_by_neighbours_or_by_many_stations(rng):
    slow = [
        engine.compare_classifiers(
            simulated.rows(rng, 1_200, 8, 0.97), np.arange(1_200) // 60 % 2, methods=["knn"]
        )
        for _ in range(5)
    ]
    wide = [
        engine.compare_classifiers(rng.normal(size=(40, 600)), np.arange(40) % 2, methods=["lda"])
        for _ in range(5)
    ]
    for found in (slow, wide):
        assert np.mean([each.table()["right"][0] for each in found]) < 0.6


def test_events_get_their_likely_fault(rng):
    data, x = examples(rng), simulated.rows(rng, 600, 6, 0.6)
    x[100:200] += 1.5 * SHIFTS["fouling"]
    x[400:500, 2] += 8
    normal = data.pop("normal")
    events = engine.fit(normal, "classical").events(x).filter(pl.col("count") > 50)
    found = engine.fit_classifier(data, normal=normal).recognise(x, events)
    assert found["likely_fault"].to_list() == ["fouling", "unknown"]


def test_tennessee_eastman_faults_are_recognised(shared):
    over_21, over_18 = classification.right(classification.trained(shared), shared)
    assert over_21 >= 0.86 and over_18 >= 0.95


def test_a_damaged_or_foreign_file_gets_a_sentence(rng):
    data = examples(rng)
    content = json.loads(engine.fit_classifier(data, method="tree").to_json())
    content["content"]["model"]["tree"]["left"][0] = 999
    content["content"]["model"]["tree"]["right"][0] = 999
    for file, message in (
        (json.dumps(content).encode(), "damaged"),
        (engine.fit(data["normal"]).to_json(), "not a Stationwatch classifier"),
    ):
        with pytest.raises(engine.StationwatchError, match=message):
            engine.load_classifier(file)


def test_labels_that_mean_nothing_are_called_guessing(rng):
    x, labels = rng.standard_normal((900, 4)), rng.choice(list("ABC"), 900)
    assert "guessing" in engine.fit_classifier(x, labels, method="lda").notes[0]
    x[labels == "A", 0] += 2
    assert "guessing" not in engine.fit_classifier(x, labels, method="lda").notes[0]
