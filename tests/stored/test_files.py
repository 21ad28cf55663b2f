import csv
import io

import polars as pl
import pytest

from engine import export
from engine.stored.files import whole_file


def test_an_export_holds_no_formula_and_keeps_its_numbers():
    frame = pl.DataFrame({"=name": ["=1+1", "@x", "a;+b", "plain"], "n": [-1.5, 2.0, None, 0.0]})
    rows = list(csv.reader(io.StringIO(export.to_csv(frame).decode("utf-8-sig"))))
    assert [row[0] for row in rows] == ["'=name", "'=1+1", "'@x", "a;'+b", "plain"]
    assert rows[1][1] == "-1.5"


def test_a_file_is_written_whole_or_not_at_all(tmp_path):
    (path := tmp_path / "kept").write_text("before")
    with pytest.raises(KeyboardInterrupt), whole_file(path) as file:
        file.write(b"half")
        raise KeyboardInterrupt
    assert [p.read_text() for p in tmp_path.iterdir()] == ["before"]
