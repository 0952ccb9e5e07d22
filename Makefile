PYTHON ?= python3
BIN := .venv/bin
PIP := $(BIN)/pip install --quiet --disable-pip-version-check --constraint constraints.txt

.PHONY: run test test-all lint protos bench pin

run: .venv/.run  ## Play a tournament among the built-in bots
	$(BIN)/arena run

test: .venv/.dev  ## The tests that need no toolchain builds or package installs
	$(BIN)/pytest -n 2 -m "not slow"

test-all: test  ## Those, and then the rest
	$(BIN)/pytest -m slow

lint: .venv/.dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports
	$(BIN)/buf lint proto
	$(BIN)/python scripts/generate_protos.py --check

protos: .venv/.dev  ## Generate the Python code for the .proto files
	$(BIN)/python scripts/generate_protos.py

pin:  ## Write the versions now in .venv to constraints.txt
	$(BIN)/pip freeze --exclude-editable > constraints.txt

$(BIN)/pip:
	@$(PYTHON) -c 'import sys; sys.exit(sys.version_info < (3, 11) and "cops-arena needs Python 3.11 or later. Try: make PYTHON=python3.11")'
	$(PYTHON) -m venv .venv

.venv/.run: pyproject.toml constraints.txt | $(BIN)/pip
	$(PIP) --editable .
	touch $@

.venv/.dev: pyproject.toml constraints.txt | $(BIN)/pip
	$(PIP) --editable '.[dev]'
	touch $@ .venv/.run
