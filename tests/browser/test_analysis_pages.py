import numpy as np
import polars as pl

from benchmarks import simulated


def test_masked_rows_are_shown_excluded_and_restored(visitor, rng, tmp_path):
    x = simulated.rows(rng, 400, 4)
    x[rng.choice(200, 25, replace=False)] += 9
    simulated.timed(x).write_csv(tmp_path / "masked.csv")
    visitor.drop(tmp_path / "masked.csv")
    visitor.go("Baseline")
    visitor.fill("Last row", 200)
    visitor.fill("First row", 1)
    visitor.tab("Classical and robust")
    assert len(visitor.traces("distances")["Masked"]) > 15
    visitor.drag("distances", (0.02, 0.01), (0.99, 0.4))
    visitor.sees("You excluded 25 rows")
    visitor.press("Undo")
    assert "You excluded" not in visitor.page.content()
    for tab, text in (
        ("Tails", "Gaussian"),
        ("Autocorrelation", "independent"),
        ("Methods compared", "two thirds"),
    ):
        visitor.tab(tab)
        visitor.sees(text)
    visitor.choose("Method", "Chebyshev")
    visitor.tab("Rows left out")
    assert pl.read_csv(visitor.download("Download"))["weight"].len() == 200


def test_pca_shows_t2_beside_spe(visitor):
    visitor.sample("oven")
    visitor.go("Baseline")
    visitor.choose("Method", "Principal components")
    visitor.sees("by cross-validation")
    visitor.go("Control chart")
    assert "T²" in visitor.traces("part-t2") and "Alarm" in visitor.traces("part-spe")


def test_modes_and_a_running_condition(visitor, rng, tmp_path):
    product, on = np.tile(np.repeat(["A", "B"], 100), 4), np.arange(800) % 100 < 90
    x = (simulated.rows(rng, 800, 3) + 30 * (product == "B")[:, None] + 10) * on[:, None]
    simulated.timed(x).with_columns(product=product, state=np.where(on, "RUN", "OFF")).write_csv(
        tmp_path / "modes.csv"
    )
    visitor.drop(tmp_path / "modes.csv")
    visitor.go("Baseline")
    visitor.open("Stations, products, running condition")
    visitor.choose("One baseline per value of", "product")
    visitor.fill("Running when", "state = RUN")
    visitor.go("Control chart")
    visitor.sees("Not scored: 80 rows")
    assert visitor.page.locator(".sw-verdict strong").inner_text().endswith("in control until then")


def test_every_view_of_the_components(visitor):
    visitor.sample("oven")
    visitor.go("Components")
    visitor.press("Robust", "radio")
    views = {
        "Variance": "scree",
        "Loadings": "loadings",
        "Correlations": "circle",
        "Biplot": "biplot",
    }
    views |= {
        "Scores": "scores",
        "Outliers": "outliers",
        "Factors": "factors",
        "Reproduction": "quality",
    }
    for tab, key in views.items():
        visitor.tab(tab)
        assert visitor.plot(key).evaluate("g => g.data.length") > 0
    assert pl.read_csv(visitor.download("Download the readings")).shape == (2_016, 11)
