PYTHON ?= python3
CONFIG ?= ppo.yaml
REPORT ?= reports/benchmark_full
BIN := .venv/bin
READY := .venv/.installed
DEV := .venv/.installed-dev
NEW_ENOUGH := -c "import sys; sys.exit(sys.version_info < (3, 11))"

.PHONY: install train benchmark publish test test-fast test-bounds lint docs wheel speed

install: $(DEV)

# A .venv that is broken, or from too old a Python, is built again.
$(READY): pyproject.toml constraints.txt
	@$(BIN)/python $(NEW_ENOUGH) 2>/dev/null && test -x $(BIN)/pip || { \
	  $(PYTHON) $(NEW_ENOUGH) || { echo "This needs Python 3.11 or newer, as in: make PYTHON=python3.12" >&2; exit 1; }; \
	  $(PYTHON) -m venv --clear .venv; }
	$(BIN)/pip install --quiet -c constraints.txt -e .
	touch $@

$(DEV): $(READY)
	$(BIN)/pip install --quiet -c constraints.txt -e ".[dev]"
	touch $@

train: $(READY)
	$(BIN)/python training/train.py --config $(CONFIG)

benchmark: $(READY)
	$(BIN)/python training/benchmark.py --config benchmark.yaml

# Put a finished report into docs/.
publish: $(READY)
	$(BIN)/python benchmarks/publish.py $(REPORT)

test: $(DEV)
	$(BIN)/pytest -q -n 2 --dist worksteal

# The engine as plain Python, with no wait for the compiler.
test-fast: $(DEV)
	NUMBA_DISABLE_JIT=1 $(BIN)/pytest -q -m fast

# Numba checks no array bounds unless asked.
test-bounds: $(DEV)
	NUMBA_BOUNDSCHECK=1 $(BIN)/pytest -q -n 2 -m bounds

lint: $(DEV)
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

# The reference, and the tables that the manual takes from the code.
docs: $(DEV)
	$(BIN)/python -m tests.api
	$(BIN)/python -m tests.tables

wheel: $(DEV)
	rm -rf dist
	$(BIN)/python -m build

speed: $(READY)
	$(BIN)/python benchmarks/speed.py
