PYTHON ?= python3
DEVICES ?= torch:cuda
BIN := .venv/bin
VENDOR := src/corank/_report/vendor
INSTALL := $(BIN)/python -m pip install --quiet --constraint constraints.txt --editable
UV_INSTALL := $(BIN)/uv pip install --quiet

# uv leaves bytecode to the first import, and many steps start a new Python.
unexport PYTHONDONTWRITEBYTECODE

.PHONY: demo test test-libraries test-notebook test-oldest gpu lint docs vendor bench

demo: .venv/.base
	$(BIN)/corank demo --report corank-demo.html

# Tests run side by side, so scikit-learn's idle threads would spin on the other's core.
test: .venv/.dev
	OMP_WAIT_POLICY=passive OPENBLAS_THREAD_TIMEOUT=4 $(BIN)/pytest -q --numprocesses 2 --dist worksteal

# In an environment of its own, since these libraries hold others to their own versions.
test-libraries:
	$(PYTHON) -m venv .venv-libraries
	.venv-libraries/bin/python -m pip install --quiet --editable ".[libraries]"
	.venv-libraries/bin/pytest -q tests/libraries
	CORANK_TEST_DEVICES=torch:cpu .venv-libraries/bin/pytest -q tests/engines/test_devices.py

# The widget in a real JupyterLab, which `make test` skips without it.
test-notebook: .venv/.dev
	$(UV_INSTALL) --python .venv jupyterlab
	CORANK_REQUIRE_BROWSER=1 $(BIN)/pytest -q tests/report/test_widget.py

# On the oldest version of each dependency that pyproject.toml allows, and the newest test tools that go with those.
test-oldest: | $(BIN)/uv
	$(BIN)/uv venv --quiet --clear --python $(BIN)/python .venv-oldest
	$(UV_INSTALL) --python .venv-oldest --resolution lowest-direct --editable ".[all]"
	$(UV_INSTALL) --python .venv-oldest array-api-strict hypothesis numpydoc playwright polars pytest pytest-xdist
	.venv-oldest/bin/pytest -q --numprocesses 2 --dist worksteal

# In the Python that has PyTorch or CuPy for this machine's GPU, as with DEVICES="torch:cuda cupy:cuda".
gpu:
	$(PYTHON) -m pip install --quiet --editable . array-api-strict hypothesis pytest
	CORANK_TEST_DEVICES="$(DEVICES)" $(PYTHON) -m pytest -q tests/engines/test_devices.py
	$(PYTHON) benchmarks/gpu.py $(DEVICES)

lint: .venv/.dev node_modules/.installed
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	node_modules/.bin/biome ci --error-on-warnings

# The manual as a site, in build/site. A warning or a broken link fails.
docs: .venv/.dev
	$(BIN)/python docs/site/gather.py
	rm -rf build/site
	$(BIN)/sphinx-build --quiet --fail-on-warning --conf-dir docs/site build/pages build/site
	@echo "Open build/site/index.html"

# The report's copy of D3, with the licenses of all that is in it.
vendor: node_modules/.installed
	cp node_modules/d3/dist/d3.min.js $(VENDOR)
	cd node_modules && tail -n +1 $(addsuffix /LICENSE,d3 d3-* delaunator internmap robust-predicates) > ../$(VENDOR)/d3.LICENSE

bench: .venv/.bench
	$(BIN)/python benchmarks/run.py $(ONLY)

$(BIN)/python:
	$(PYTHON) -m venv .venv

$(BIN)/uv: | $(BIN)/python
	$(BIN)/python -m pip install --quiet --constraint constraints.txt uv

.venv/.base: pyproject.toml constraints.txt | $(BIN)/python
	$(INSTALL) .
	@touch $@

.venv/.bench: pyproject.toml constraints.txt | $(BIN)/python
	$(INSTALL) ".[bench]"
	@touch $@ .venv/.base

# With uv, since pip takes longer over these packages than lint and the manual together.
.venv/.dev: pyproject.toml constraints.txt | $(BIN)/uv
	$(UV_INSTALL) --python .venv --constraint constraints.txt --editable ".[dev]"
	@touch $@ .venv/.base

node_modules/.installed: package.json
	npm install --silent --no-package-lock --ignore-scripts --no-audit --no-fund
	@touch $@
