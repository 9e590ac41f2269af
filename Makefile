PYTHON ?= python3
BIN := .venv/bin
INSTALL := $(BIN)/python -m pip install --quiet --constraint constraints.txt --editable

.PHONY: demo test test-libraries lint bench

demo: .venv/.base
	$(BIN)/corank demo --report corank-demo.html

# Tests run side by side, so scikit-learn's idle threads would spin on the other's core. Many start a new Python.
test: .venv/.dev
	OMP_WAIT_POLICY=passive OPENBLAS_THREAD_TIMEOUT=4 PYTHONDONTWRITEBYTECODE= $(BIN)/pytest -q --numprocesses 2 --dist worksteal

# In an environment of its own, since these libraries hold others to their own versions.
test-libraries:
	$(PYTHON) -m venv .venv-libraries
	.venv-libraries/bin/python -m pip install --quiet --editable ".[libraries]"
	.venv-libraries/bin/pytest -q tests/libraries

lint: .venv/.dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy

bench: .venv/.bench
	$(BIN)/python benchmarks/run.py $(ONLY)

$(BIN)/python:
	$(PYTHON) -m venv .venv

.venv/.base: pyproject.toml constraints.txt | $(BIN)/python
	$(INSTALL) .
	@touch $@

.venv/.dev .venv/.bench: .venv/.%: pyproject.toml constraints.txt | $(BIN)/python
	$(INSTALL) ".[$*]"
	@touch $@ .venv/.base
