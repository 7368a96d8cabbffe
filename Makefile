PYTHON ?= python3
MINUTES ?= 10
VENV ?= .venv
BIN := $(VENV)/bin
READY := $(VENV)/.ready
OLDEST := 3.11
NEWEST := 3.15

.PHONY: demo test lint bench fuzz screenshots reference plugins test-clients test-models test-soak \
	test-wheel test-pythons

demo: $(READY)  ## The whole loop on a bundled sample, in a throwaway home
	@$(BIN)/mneia demo

test: $(READY)  ## The tests; they need no network, client or model
	$(BIN)/pytest -n auto

lint: $(READY)  ## Format, lint, types and import rules
	$(BIN)/ruff format --check .
	$(BIN)/ruff check .
	$(BIN)/mypy
	$(BIN)/lint-imports

bench: $(READY)  ## Every benchmark, or ONLY="hooks app"
	$(BIN)/python -m tests.bench $(ONLY)

fuzz: $(READY)  ## Fresh inputs for each parser, for MINUTES=10; or ONLY="shared transcripts"
	$(BIN)/python -m tests.fuzz $(MINUTES) $(ONLY)

screenshots: $(READY)  ## Redraw screenshots/ from the real app
	$(BIN)/python -m tests.app.screenshots

reference: $(READY)  ## Rewrite docs/reference.md from the code
	$(BIN)/python -m tests.docs.reference

plugins: $(READY)  ## Rewrite plugins/ from the clients' records
	$(BIN)/python -m tests.plugins.generate

test-clients: $(READY)  ## The real clients, from npm, against a scripted model
	$(BIN)/pytest -m clients -rs

test-models: $(READY)  ## The tests that download a small model
	$(BIN)/pytest -m models -rs

test-soak: $(READY)  ## A thousand kills at random points
	$(BIN)/pytest -m soak -n auto

test-wheel: $(READY)  ## Install the wheel on the newest Python, with no compiler, and run the loop
	rm -rf dist
	$(BIN)/hatchling build --target wheel
	"$$(.ci/python $(NEWEST))" -m venv dist/venv
	CC=false dist/venv/bin/pip install --quiet --disable-pip-version-check --no-cache-dir dist/*.whl
	dist/venv/bin/python tests/endurance/loop.py "$(CURDIR)/dist/venv/bin/mneia"

test-pythons:  ## The tests on the oldest and the newest Python
	for version in $(OLDEST) $(NEWEST); do \
	    $(MAKE) test PYTHON="$$(.ci/python $$version)" VENV=.venv-$$version || exit; \
	done

$(READY): pyproject.toml requirements.lock
	@$(PYTHON) -c 'import sys; sys.exit(sys.version_info < (3, 11) and "mneia needs Python 3.11 or later: try make PYTHON=python3.12")'
	@echo "Setting up $(VENV) (once)…" >&2
	@$(PYTHON) -m venv $(VENV)
	@$(BIN)/pip install --quiet --disable-pip-version-check -r requirements.lock -e .
	@touch $@
