PYTHON ?= python3
MINUTES ?= 10
BIN := .venv/bin
READY := .venv/.ready

.PHONY: demo test lint bench fuzz screenshots reference plugins test-clients test-models test-soak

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

$(READY): pyproject.toml requirements.lock
	@$(PYTHON) -c 'import sys; sys.exit(sys.version_info < (3, 11) and "mneia needs Python 3.11 or later: try make PYTHON=python3.12")'
	@echo "Setting up .venv (once)…" >&2
	@$(PYTHON) -m venv .venv
	@$(BIN)/pip install --quiet --disable-pip-version-check -r requirements.lock -e .
	@touch $@
