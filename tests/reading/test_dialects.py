"""Random tables, written as people save them, are read back."""

import csv
import gzip
import io
from datetime import datetime, timedelta

import numpy as np
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_allclose

import engine

NAMES = ["Flow", "TI-104", "pH", "Füllstand", "Zone 2", "p.out", "O2, dry", "^a$", "*", "Load [kW]"]
TIMES = [
    "%Y-%m-%d %H:%M:%S",
    "%Y-%m-%dT%H:%M",
    "%d.%m.%Y %H:%M",
    "%m/%d/%Y %I:%M:%S %p",
    "%d-%b-%y %H:%M",
    "%d/%m/%y %H:%M",
]


@settings(max_examples=150)
@given(
    seed=st.integers(0, 10_000),
    names=st.lists(st.sampled_from(NAMES), min_size=2, max_size=6, unique=True),
    separator=st.sampled_from(",;\t|"),
    time=st.sampled_from([None, *TIMES]),
    encoding=st.sampled_from(["utf-8", "utf-8-sig", "utf-16", "cp1252"]),
    line_end=st.sampled_from(["\n", "\r\n", "\r"]),
    absent=st.sampled_from(["", "NA", "#N/A", "Bad Input", "-9999"]),
    traits=st.sets(
        st.sampled_from(
            [
                "comma",
                "thousands",
                "quoted",
                "title",
                "units",
                "footer",
                "blank",
                "reversed",
                "gzip",
                "trailing",
            ]
        )
    ),
)
def test_a_table_survives_any_dialect(
    seed, names, separator, time, encoding, line_end, absent, traits
):
    rng = np.random.default_rng(seed)
    x = (
        rng.standard_normal((n := int(rng.integers(30, 90)), len(names)))
        * 10.0 ** rng.integers(0, 4, len(names))
    ).round(2)
    x[1:, 1:][rng.random((n - 1, len(names) - 1)) < 0.05] = np.nan
    times = [datetime(2024, 3, 11, 6) + i * timedelta(hours=7, minutes=30) for i in range(n)]

    def spelled(value):
        text = f"{value:,.2f}" if "thousands" in traits else f"{value:.2f}"
        return (
            absent
            if np.isnan(value)
            else text.translate(str.maketrans(",.", ".,"))
            if "comma" in traits
            else text
        )

    body = [
        [t.strftime(time or "")] * bool(time) + list(map(spelled, row))
        for t, row in zip(times, x, strict=True)
    ]
    body = body[::-1] if "reversed" in traits and time else body
    body[10:10] = [[]] * ("blank" in traits)
    lines = [["Line 3 daily report"], []] * ("title" in traits) + [["Time"] * bool(time) + names]
    lines += (
        [[""] * bool(time) + ["°C"] * len(names)] * ("units" in traits)
        + body
        + [[], ["End of report"]] * ("footer" in traits)
    )
    text = io.StringIO()
    writer = csv.writer(
        text, delimiter=separator, lineterminator=line_end, quoting=int("quoted" in traits)
    )
    writer.writerows(line + [""] * ("trailing" in traits and bool(line)) for line in lines)
    data = text.getvalue().encode(encoding)

    table = engine.read(gzip.compress(data) if "gzip" in traits else data)
    assert table.stations == names
    assert_allclose(table.values.to_numpy(), x)
    assert (table.time.to_list() == times) if time else table.time is None
    assert "units" not in traits or table.units == dict.fromkeys(names, "°C")
