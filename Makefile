PYTHON ?= python3
BIN := .venv/bin
PIP := $(BIN)/pip install --quiet --disable-pip-version-check --constraint constraints.txt
ON_OLDEST := tests/test_oldest.py tests/bots/sdk tests/engine/referee/test_service.py \
	tests/arena/client tests/arena/competition/service/test_listener.py tests/stored \
	tests/arena/store tests/arena/report/queries tests/arena/competition/registry \
	tests/arena/competition/finals tests/arena/competition/service/test_server.py \
	tests/engine/conformance/test_open_actions.py tests/engine/conformance/test_first_mistakes.py \
	tests/engine/dialects/test_words.py tests/arena/devtools/browser/test_local.py
# Lets the environment $(1) find in .venv whatever it lacks.
INHERIT = $(BIN)/python -c 'import site; print(f"import site; site.addsitedir({site.getsitepackages()[0]!r})")' \
	> "$$($(1)/bin/python -c 'import site; print(site.getsitepackages()[0])')/project.pth"

.PHONY: run test test-slow test-oldest lint protos bench pin

run: .venv/.run  ## Play a tournament among the built-in bots
	$(BIN)/arena run

# One worker more than cores, because many tests wait for a process or a timeout.
test: .venv/.dev  ## Most of the tests, in about five minutes on 2 cores
	$(BIN)/pytest -n 3 --dist worksteal -m "not slow"

test-slow: .venv/.dev .venv-bench/.peers  ## The rest
	$(BIN)/pytest -n 2 --dist loadgroup -m slow

test-oldest: .venv-oldest/.ready  ## A few tests on the oldest gRPC and protobuf that we support
	.venv-oldest/bin/python -m pytest -m "not slow" $(ON_OLDEST)

lint: .venv-oldest/.ready
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports --no-logo
	$(BIN)/buf lint proto
	$(BIN)/buf breaking proto --against tests/stored/v2/contract.binpb
	$(BIN)/python scripts/generate_protos.py --check

protos: .venv-oldest/.ready  ## Generate the Python code for the .proto files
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

.venv-oldest/.ready: constraints-oldest.txt | .venv/.dev
	$(PYTHON) -m venv --clear .venv-oldest
	.venv-oldest/bin/pip install --quiet --disable-pip-version-check -r $<
	$(call INHERIT,.venv-oldest)
	.venv-oldest/bin/pip install --quiet --disable-pip-version-check --no-deps --editable .
	touch $@

# The peers get an environment of their own.
.venv-bench/.peers: benchmarks/peers-games.txt benchmarks/peers-ratings.txt | .venv/.dev
	$(PYTHON) -m venv .venv-bench
	.venv-bench/bin/pip install --quiet --disable-pip-version-check $(addprefix -r ,$^)
	.venv-bench/bin/pip install --quiet --disable-pip-version-check --no-deps kaggle-environments==1.33.3
	$(call INHERIT,.venv-bench)
	touch $@
