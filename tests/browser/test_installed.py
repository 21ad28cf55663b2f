"""The product as a user gets it."""

import http.client
import shutil
import subprocess
import sys

import psutil
import pytest
from driving import Visitor, serving


def run(*command, **options):
    done = subprocess.run(command, capture_output=True, text=True, **options)
    assert done.returncode == 0, done.stderr
    return done.stdout


def test_the_server_listens_on_loopback_only_and_checks_the_host(server):
    url, process = server
    listening = [
        c.laddr for c in psutil.Process(process.pid).net_connections() if c.status == "LISTEN"
    ]
    assert [f"http://{ip}:{port}" for ip, port in listening] == [url]
    for host, status in (("localhost", 200), ("plant.example", 400)):
        connection = http.client.HTTPConnection(*listening[0])
        connection.request("GET", "/", headers={"Host": host})
        assert connection.getresponse().status == status


@pytest.mark.parametrize("source", ["wheel", "git"])
def test_it_works_in_an_empty_environment_outside_the_checkout(browser, root, tmp_path, source):
    copy, environment = tmp_path / "copy", tmp_path / "environment"
    shutil.copytree(
        root, copy, ignore=shutil.ignore_patterns(".venv*", ".git", ".*_cache", "__pycache__")
    )
    uv = [sys.executable, "-m", "uv", "--quiet"]
    if source == "wheel":
        run(*uv, "build", "--wheel", "--python", sys.executable, "--out-dir", tmp_path, copy)
        (requirement,) = tmp_path.glob("*.whl")
    else:
        git = ["git", "-c", "user.name=Test", "-c", "user.email=test@example.invalid"]
        for command in (["init"], ["add", "."], ["commit", "--no-gpg-sign", "-m", "Copy"]):
            run(*git, *command, cwd=copy)
        requirement = f"git+{copy.as_uri()}"
    run(*uv, "venv", "--python", sys.executable, environment)
    run(*uv, "pip", "install", "--python", environment, requirement)
    shutil.rmtree(copy)

    command, oven = environment / "bin" / "stationwatch", root / "data/simulated_oven.csv"
    assert "2,016 rows" in run(command, "inspect", oven, cwd=tmp_path)
    run(command, "fit", oven, "--rows", "1:1000", "-o", "b.json", cwd=tmp_path)
    assert "Scored 2,016 rows" in run(command, "score", "b.json", oven, "-o", "s.csv", cwd=tmp_path)
    with serving(command=command, cwd=tmp_path) as (url, _):
        visitor = Visitor(browser, url, theme="dark")
        background = "app => getComputedStyle(app).backgroundColor"
        assert visitor.page.get_by_test_id("stApp").evaluate(background) == "rgb(16, 22, 29)"
        visitor.sample("oven")
        visitor.sees("Station 'Zone 5 (°C)'")
        visitor.context.close()
