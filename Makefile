PYTHON ?= python3
BIN := .venv/bin
# The newest CUDA that the driver and every card support, if there is one.
CUDA := $(shell nvidia-smi --query-gpu=driver_version,compute_cap --format=csv,noheader 2>/dev/null \
	| LC_ALL=C awk -F, '$$1 + 0 >= 580 && $$2 + 0 >= 7.5 { new++ } $$1 + 0 >= 525 && $$2 + 0 >= 5.2 { old++ } \
		END { if (NR && new == NR) print ",cuda"; else if (NR && old == NR) print ",cuda12" }')
INSTALL := $(BIN)/python -m pip install --quiet --constraint constraints.txt --editable

.PHONY: install run test lint bench

install: .venv/installed

.venv/installed: pyproject.toml constraints.txt
	$(PYTHON) -c 'import sys; sys.version_info >= (3, 11) or sys.exit("jaxmlp needs Python 3.11 or newer")'
	$(PYTHON) -m venv .venv
	$(INSTALL) '.[test,lint$(CUDA)]'
	touch $@

run: install
	$(BIN)/jaxmlp search $(ARGS)

test: install
	$(BIN)/pytest -n 2 --dist worksteal $(ARGS)

lint: install
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy

bench: install
	$(INSTALL) '.[bench]'
	$(BIN)/python -m benchmarks $(ARGS)
