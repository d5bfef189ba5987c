PYTHON ?= python3
BIN := .venv/bin

.PHONY: run test test-install lint

run: .venv/app.stamp
	$(BIN)/streamlit run app.py

test: .venv/dev.stamp
	$(BIN)/pytest

test-install: .venv/dev.stamp
	$(BIN)/pytest -m installation tests/browser/test_installed.py

lint: .venv/dev.stamp
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy

.venv/app.stamp: pyproject.toml requirements.txt
	$(PYTHON) -m venv .venv
	$(BIN)/pip install --editable .
	touch $@

.venv/dev.stamp: .venv/app.stamp
	$(BIN)/pip install --editable '.[dev]'
	touch $@
