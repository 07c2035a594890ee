PYTHON ?= python3
CONFIG ?= ppo.yaml
BIN := .venv/bin
READY := .venv/.installed

.PHONY: install train benchmark test test-bounds lint wheel speed

install: $(READY)

$(READY): pyproject.toml constraints.txt
	test -x $(BIN)/python || $(PYTHON) -m venv .venv
	$(BIN)/pip install --quiet -c constraints.txt -e ".[dev]"
	touch $@

train: $(READY)
	$(BIN)/python training/train.py --config $(CONFIG)

benchmark: $(READY)
	$(BIN)/python training/benchmark.py --config benchmark.yaml

test: $(READY)
	$(BIN)/pytest -q -n 2 --dist worksteal

# Numba checks no array bounds unless asked.
test-bounds: $(READY)
	NUMBA_BOUNDSCHECK=1 $(BIN)/pytest -q -n 2 tests/env/engine

lint: $(READY)
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

wheel: $(READY)
	rm -rf dist
	$(BIN)/python -m build

speed: $(READY)
	$(BIN)/python benchmarks/speed.py
