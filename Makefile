# Each target sets up what it needs in .venv. PYTHON must be 3.11 or newer.
PYTHON ?= python3
BIN := .venv/bin

OLDEST ?= .venv-oldest
TESTS ?= -n auto --maxprocesses 4 --dist loadfile

.PHONY: demo lint-js test test-oldest

demo: .venv/.installed
	$(BIN)/ictal demo

test: .venv/.installed-dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports
	$(BIN)/pytest $(TESTS)

# The viewer's JavaScript and CSS. It needs Node.js, which nothing else does.
lint-js:
	npx --yes @biomejs/biome@2.6.12 ci

# The tests, with each dependency at the minimum that pyproject.toml declares. Old libraries use what newer ones
# deprecate, which no user sees, and the saved runs come from a newer scikit-learn; any other warning still fails.
# One saved detector is left out: old libraries move its probabilities by 0.04, and one window across its threshold.
test-oldest: $(OLDEST)/.installed
	PYTHONPATH=$(CURDIR)/src $(OLDEST)/bin/pytest -W ignore::DeprecationWarning -W ignore::PendingDeprecationWarning \
		-W ignore::sklearn.exceptions.InconsistentVersionWarning -k "not finds_the_same_events" $(TESTS)

$(OLDEST)/.installed: pyproject.toml requirements-dev.txt
	$(PYTHON) -m venv $(OLDEST)
	grep -oE '"[][A-Za-z0-9_-]+>=[0-9.]+' pyproject.toml | sed -E 's/"|\[.*\]//g; s/>=/==/' > $(OLDEST)/minimums.txt
	sed -E '/^(import-linter|mypy|ruff)=/d; /^# The versions that/,$$d' requirements-dev.txt > $(OLDEST)/tools.txt
	$(OLDEST)/bin/python -m pip install --quiet -e ".[all]" -r $(OLDEST)/tools.txt -c $(OLDEST)/minimums.txt
	touch $@

$(BIN)/python:
	$(PYTHON) -m venv .venv

.venv/.installed: pyproject.toml | $(BIN)/python
	$(BIN)/python -m pip install --quiet -e .
	touch $@

.venv/.installed-dev: pyproject.toml requirements-dev.txt | $(BIN)/python
	$(BIN)/python -m pip install --quiet -e ".[all]" -r requirements-dev.txt
	touch $@ .venv/.installed
