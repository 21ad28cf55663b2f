import numpy as np
import polars as pl

import engine
from benchmarks import simulated


def test_modes_are_found_and_used_as_labels_and_as_baselines(visitor, rng, tmp_path):
    x = simulated.rows(rng, 900, 5) + 6 * np.eye(3, 5)[np.arange(900) // 150 % 3]
    simulated.timed(x).write_csv(tmp_path / "modes.csv")
    visitor.drop(tmp_path / "modes.csv")
    visitor.go("Regimes")
    visitor.sees("There are 3 separate modes")
    assert (
        list(visitor.traces("axes"))
        == list(visitor.traces("principal"))
        == ["Mode A", "Mode B", "Mode C"]
    )
    for method in ("Projection pursuit", "Third and fourth", "Ward", "Splitting"):
        visitor.choose("Method", method)
        visitor.sees("3 separate modes")
    visitor.press("Use as labels")
    visitor.press("A label column", "radio")
    visitor.sees("The 3 classes differ")
    visitor.tab("Power and inertia")
    visitor.sees("Between inertia")
    visitor.press("Find them for me", "radio")
    visitor.press("One baseline per mode")
    visitor.sees("holds every mode")
    assert visitor.page.locator(".sw-verdict strong").inner_text() == "In control"


def test_marked_faults_are_learnt_and_named_in_the_diagnosis(visitor, rng, tmp_path):
    x = simulated.rows(rng, 1_000, 5, 0.5)
    x[400:550, 1] += 6
    x[600:750, 3] -= 6
    x[900:, 1] += 7
    simulated.timed(x).write_csv(tmp_path / "faults.csv")
    visitor.drop(tmp_path / "faults.csv")
    visitor.go("Classify")
    for name, start, end in (("normal", 0.02, 0.38), ("leak", 0.42, 0.54), ("jam", 0.62, 0.73)):
        visitor.fill("Drag over the traces to mark a period as", name)
        visitor.drag("marks", (start, 0.5), (end, 0.5))
    visitor.sees("of held-out rows right, over 3 classes")
    visitor.tab("Tree")
    assert "x2 ≤" in visitor.plot("tree").text_content()
    visitor.go("Control chart")
    visitor.click_row(950)
    visitor.sees("It looks like 'leak'")


def test_a_file_per_class_costs_and_a_saved_classifier(visitor, rng, tmp_path):
    for name, shift in (("normal", 0), ("worn", 1.5), ("new", 1.5)):
        pl.DataFrame(simulated.rows(rng, 200, 3) + shift * np.eye(3)[0]).write_csv(
            tmp_path / f"{name}.csv"
        )
    visitor.go("Classify")
    visitor.drop(tmp_path / "normal.csv", tmp_path / "worn.csv")
    visitor.choose("Method", "Linear")
    before = pl.read_csv(visitor.download("Download", 0))["recall"]
    visitor.open("Priors and costs")
    visitor.type_in_grid("stakes", 1, 20)
    assert pl.read_csv(visitor.download("Download", 0))["recall"][1] > max(before[1], 0.97)
    saved = visitor.download("Download the classifier")
    visitor.page.reload()
    visitor.settle()
    visitor.tab("Apply")
    visitor.drop(saved, within=visitor.page.locator('[class*="st-key-stored"]'))
    visitor.drop(tmp_path / "new.csv")
    visitor.sees("It ends as 'worn'")
    expected = engine.load_classifier(saved).predict(tmp_path / "new.csv")["label"]
    assert pl.read_csv(visitor.download("Download"))["label"].equals(expected)
