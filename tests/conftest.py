import json
import os
import tempfile
from pathlib import Path

import numpy as np
import pytest
from hypothesis import HealthCheck, settings

ROOT = Path(__file__).resolve().parent.parent
settings.register_profile(
    "quick",
    derandomize=True,
    deadline=None,
    max_examples=40,
    database=None,
    suppress_health_check=list(HealthCheck),
)
settings.load_profile("quick")


@pytest.fixture(scope="session", autouse=True)
def never_the_users_own_workspace():
    with tempfile.TemporaryDirectory() as home:
        os.environ["STATIONWATCH_HOME"] = home
        yield


@pytest.fixture(scope="session")
def shared():
    """The public data sets, which are kept beside the checkout as they may not be shipped."""
    folder = ROOT.parent / "shared" / "data"
    if not folder.is_dir():
        (pytest.fail if os.environ.get("CI") else pytest.skip)(
            f"the public data is not at {folder}"
        )
    return folder


@pytest.fixture(scope="session")
def reference(shared):
    """The cases of one file of results from R."""
    return lambda name: json.loads((shared.parent / "reference" / f"{name}.json").read_text())[
        "cases"
    ]


@pytest.fixture(scope="session")
def root():
    return ROOT


@pytest.fixture
def rng():
    return np.random.default_rng(7)
