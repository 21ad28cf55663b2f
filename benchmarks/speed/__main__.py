"""python -m benchmarks.speed PEER_PYTHON [PART...]; the parts are python, commands and pages."""

import sys
import tempfile
from pathlib import Path

from benchmarks import report
from benchmarks.speed import commands, pages, python

PARTS = {"python": python, "commands": commands, "pages": pages}

for name in sys.argv[2:] or PARTS:
    with tempfile.TemporaryDirectory() as scratch:
        for header, rows in PARTS[name].tables(sys.argv[1], Path(scratch)):
            report.table(header, rows)
