PYTHON ?= python3
PEERS_PYTHON ?= python3.14
BIN := .venv/bin

.PHONY: run test lint bench browser

run: .venv/.run
	$(BIN)/stationwatch $(ARGS)

test: .venv/.dev browser
	OMP_NUM_THREADS=1 $(BIN)/pytest -n 2 $(ARGS)

lint: .venv/.dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

bench: .venv/.dev .venv-peers/.ready
	$(BIN)/python -m benchmarks.speed .venv-peers/bin/python

# Chromium from PATH; else Playwright's own; else Debian's.
browser: .venv/.dev
	@command -v chromium || command -v chromium-browser || command -v google-chrome \
	|| $(BIN)/playwright install --with-deps chromium \
	|| (apt-get update -q && apt-get install -qy chromium)

$(BIN)/python:
	@$(PYTHON) -c 'import sys; sys.version_info < (3, 15) and sys.exit("Python 3.15 or later is needed; try make PYTHON=python3.15")'
	$(PYTHON) -m venv .venv

.venv/.run: pyproject.toml | $(BIN)/python
	$(BIN)/python -m pip install --quiet --disable-pip-version-check -e .
	touch $@

.venv/.dev: pyproject.toml | $(BIN)/python
	$(BIN)/python -m pip install --quiet --disable-pip-version-check -e '.[dev]'
	touch $@ .venv/.run

# tsquared needs an older scikit-learn than ours, which has no build for Python 3.15.
.venv-peers/.ready:
	$(PEERS_PYTHON) -m venv .venv-peers
	.venv-peers/bin/python -m pip install --quiet tsquared pandas 'scikit-learn<1.8'
	touch $@
