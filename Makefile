PYTHON ?= python3
BIN := .venv/bin
PIP := $(BIN)/pip install --quiet --disable-pip-version-check --constraint constraints.txt

.PHONY: run test test-slow lint protos bench pin

run: .venv/.run  ## Play a tournament among the built-in bots
	$(BIN)/arena run

# One worker more than cores, because many tests wait for a process or a timeout.
test: .venv/.dev  ## Most of the tests, in under four minutes on 2 cores
	$(BIN)/pytest -n 3 --dist worksteal -m "not slow"

test-slow: .venv/.dev  ## The rest
	$(BIN)/pytest -n 2 --dist loadgroup -m slow

lint: .venv/.dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports --no-logo
	$(BIN)/buf lint proto
	$(BIN)/buf breaking proto --against tests/stored/v1/contract.binpb
	$(BIN)/python scripts/generate_protos.py --check

protos: .venv/.dev  ## Generate the Python code for the .proto files
	$(BIN)/python scripts/generate_protos.py

bench: .venv/.dev .venv-bench/.peers  ## Speed, beside other arenas. BENCH=--quick only shows that it runs
	$(BIN)/python -m benchmarks $(BENCH)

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
	$(PIP) --no-deps --editable examples/connect-four --editable examples/dragnet
	touch $@ .venv/.run

# The peers get an environment of their own, which finds in .venv whatever it lacks.
.venv-bench/.peers: benchmarks/peers-games.txt benchmarks/peers-ratings.txt | .venv/.dev
	$(PYTHON) -m venv .venv-bench
	.venv-bench/bin/pip install --quiet --disable-pip-version-check $(addprefix -r ,$^)
	.venv-bench/bin/pip install --quiet --disable-pip-version-check --no-deps kaggle-environments
	$(BIN)/python -c 'import site; print(f"import site; site.addsitedir({site.getsitepackages()[0]!r})")' \
		> "$$(.venv-bench/bin/python -c 'import site; print(site.getsitepackages()[0])')/project.pth"
	touch $@
