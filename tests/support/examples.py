"""Running the code blocks of a page of the docs, as a reader would."""

import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

from driving import COMMAND

ROOT = Path(__file__).parent.parent.parent


def examples(page):
    """Runs of blocks in one language. Those that set the project up are what runs the tests."""
    runs, text = [], page.read_text("utf-8")
    for language, code in re.findall(r"^```(python|sh)\n(.*?)^```", text, re.M | re.S):
        if runs and runs[-1][0] == language:
            runs[-1][1] += code
        elif not code.startswith("make "):
            runs.append([language, code])
    return runs


def run_examples(page, folder):
    shutil.copytree(ROOT / "data", folder / "data")
    path = f"{COMMAND.parent}{os.pathsep}{os.environ['PATH']}"
    environment = os.environ | {"PATH": path, "STATIONWATCH_HOME": str(folder / "home")}
    assert examples(page)
    for language, code in examples(page):
        command = [sys.executable, "-c"] if language == "python" else ["sh", "-ec"]
        done = subprocess.run(
            [*command, code], cwd=folder, env=environment, capture_output=True, text=True
        )
        assert (done.returncode, done.stderr) == (0, ""), done.stderr
