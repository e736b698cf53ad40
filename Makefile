PYTHON ?= python3
BIN := .venv/bin

.PHONY: demo test lint

demo: .venv/demo.ready
	mkdir -p build
	$(BIN)/clearwood fit examples/penguins.csv --target species --missing NA -o build/penguins.model
	$(BIN)/clearwood predict build/penguins.model examples/penguins.csv -o build/predictions.csv

test: .venv/test.ready
	$(BIN)/pytest

lint: .venv/lint.ready
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

.venv/demo.ready: EXTRAS :=
.venv/test.ready: EXTRAS := [test]
.venv/lint.ready: EXTRAS := [test,lint]

.venv/%.ready: pyproject.toml
	test -x $(BIN)/pip || $(PYTHON) -m venv .venv
	$(BIN)/pip install --quiet --disable-pip-version-check --editable ".$(EXTRAS)"
	touch $@
