PYTHON ?= python3
BIN := .venv/bin

.PHONY: demo test bounds lint oldest

demo: .venv/demo.ready
	mkdir -p build
	$(BIN)/clearwood fit examples/penguins.csv --target species \
		-o build/penguins.model --report build/penguins.html
	$(BIN)/clearwood predict build/penguins.model examples/penguins.csv -o build/predictions.csv

test: .venv/test.ready
	$(BIN)/pytest -q -n 2 --dist loadfile

bounds: .venv/test.ready
	NUMBA_BOUNDSCHECK=1 $(BIN)/pytest -q tests/learners/trees tests/contract/test_properties.py

lint: .venv/lint.ready
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

oldest:
	$(PYTHON) -m venv build/oldest
	build/oldest/bin/pip install --quiet --disable-pip-version-check uv
	build/oldest/bin/uv pip install --quiet --python build/oldest --resolution lowest-direct ".[test]"
	build/oldest/bin/pytest -q -n 2 --dist loadfile

.venv/demo.ready: EXTRAS :=
.venv/test.ready: EXTRAS := [test]
.venv/lint.ready: EXTRAS := [test,lint]

.venv/%.ready: pyproject.toml
	test -x $(BIN)/pip || $(PYTHON) -m venv .venv
	$(BIN)/pip install --quiet --disable-pip-version-check --editable ".$(EXTRAS)"
	touch $@
