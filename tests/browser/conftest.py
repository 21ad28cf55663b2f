import pytest
from driving import Visitor, chromium, serving


@pytest.fixture(scope="session")
def browser():
    with chromium() as found:
        yield found


@pytest.fixture(scope="session")
def folder(tmp_path_factory):
    """The one folder that the pages may open."""
    return tmp_path_factory.mktemp("exports")


@pytest.fixture(scope="session")
def server(folder):
    with serving("--data-dir", folder) as (url, process):
        yield url, process


@pytest.fixture
def visitor(browser, server):
    found = Visitor(browser, server[0])
    yield found
    outside = [url for url in found.requests if not url.startswith((server[0], "data:", "blob:"))]
    found.context.close()
    assert outside == []
