PYTHON ?= python3
BIN := .venv/bin
CUDA := $(shell nvidia-smi -L >/dev/null 2>&1 && echo ,cuda)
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
