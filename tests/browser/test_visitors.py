import numpy as np
from driving import Visitor

from benchmarks import simulated


def test_ten_visitors_at_once_each_see_only_their_own_file(browser, server, rng, tmp_path):
    visitors, names = [Visitor(browser, server[0], height=700) for _ in range(10)], "ABCDEFGHIJ"
    for name in names:
        x = simulated.rows(rng, 2_000, 4, 0.5) + 8 * np.outer(
            np.arange(2_000) > 1_500, [0, 1, 0, 0]
        )
        (folder := tmp_path / name).mkdir()
        simulated.timed(x).rename({"x2": f"secret {name}"}).write_csv(folder / "line.csv")
    for visitor, name in zip(visitors, names, strict=True):  # none waits for the one before
        visitor.page.locator("input[type=file]").set_input_files(tmp_path / name / "line.csv")
    for visitor, name in zip(visitors, names, strict=True):
        visitor.sees(f"Station 'secret {name}' read")
        visitor.settle()
        assert [other for other in names if f"secret {other}" in visitor.page.content()] == [name]
    for visitor in visitors:
        visitor.context.close()
    newcomer = Visitor(browser, f"{server[0]}/chart", first="There is no data yet")
    newcomer.context.close()
