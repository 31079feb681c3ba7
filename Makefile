PYTHON ?= python3.15
# Colibri Core has no wheel for a later version.
PEERS_BASE_PYTHON ?= python3.11
GPMEASURES_PEERS ?= .venv-peers
BIN := .venv/bin

.PHONY: demo install test lint peers

demo: install
	$(BIN)/gpmeasures evolve -o demo --overwrite
	$(BIN)/gpmeasures inspect demo --picture demo/tree.png
	@echo "The tree is drawn in demo/tree.png."

install: .venv/installed

test: .venv/installed-test
	OPENBLAS_NUM_THREADS=1 OMP_NUM_THREADS=1 $(BIN)/python -m pytest -n auto --dist loadfile

lint: .venv/installed-lint
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports --no-cache

peers:
	$(PEERS_BASE_PYTHON) -m venv "$(GPMEASURES_PEERS)"
	"$(GPMEASURES_PEERS)/bin/python" -m pip install --quiet -r experiments/external/requirements.txt

.venv/installed: pyproject.toml
	$(PYTHON) -m venv .venv
	$(BIN)/python -m pip install --quiet --editable .
	touch $@

.venv/installed-%: .venv/installed
	$(BIN)/python -m pip install --quiet --editable ".[$*]"
	touch $@
