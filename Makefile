PYTHON ?= python3
BIN := .venv/bin
# A worker that runs out of tests takes over some of the other's.
PARALLEL := -n 2 --dist worksteal

.PHONY: demo kernels test test-all bounds lint docs speed oldest spark

demo: .venv/demo.ready
	mkdir -p build
	$(BIN)/clearwood fit examples/penguins.csv --target species --learner auto \
		-o build/penguins.model --report build/penguins.html
	$(BIN)/clearwood predict build/penguins.model examples/penguins.csv -o build/predictions.csv

# Once, rather than in each of the tests' workers.
kernels: .venv/test.ready
	$(BIN)/clearwood compile

test: kernels
	$(BIN)/pytest -q $(PARALLEL) -m "not slow"

test-all: kernels
	$(BIN)/pytest -q $(PARALLEL)

bounds: .venv/test.ready
	NUMBA_BOUNDSCHECK=1 $(BIN)/pytest -q tests/learners/trees tests/contract/test_properties.py

lint: .venv/lint.ready
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

docs: .venv/docs.ready
	$(BIN)/python docs/generate.py
	$(BIN)/mkdocs build --strict

# It takes about a quarter of an hour, and needs the public tables and an idle machine.
speed: .venv/benchmarks.ready
	$(BIN)/python -m benchmarks.headlines

# Apart from the other tests, since Spark is large and slow to start. It needs Java.
spark: .venv/spark.ready
	CLEARWOOD_SPARK=1 $(BIN)/pytest -q tests/exports/test_spark.py

oldest:
	$(PYTHON) -m venv build/oldest
	build/oldest/bin/pip install --quiet --disable-pip-version-check uv
	build/oldest/bin/uv pip install --quiet --python build/oldest --resolution lowest-direct ".[test]"
	build/oldest/bin/pytest -q $(PARALLEL)

.venv/demo.ready: EXTRAS :=
.venv/docs.ready: EXTRAS := [docs]
.venv/benchmarks.ready: EXTRAS := [benchmarks]
.venv/test.ready: EXTRAS := [test]
.venv/spark.ready: EXTRAS := [test,spark]
.venv/lint.ready: EXTRAS := [test,lint]
.venv/lint.ready: .venv/test.ready # so that make -j never installs both at once

.venv/%.ready: pyproject.toml
	test -x $(BIN)/pip || $(PYTHON) -m venv .venv
	test -x $(BIN)/uv || $(BIN)/pip install --quiet --disable-pip-version-check uv
	$(BIN)/uv pip install --quiet --compile-bytecode --python .venv --editable ".$(EXTRAS)"
	touch $@
