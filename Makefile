PYTHON ?= python3
BIN := .venv/bin
INSTALL := $(BIN)/pip install --quiet --constraint constraints.txt

.PHONY: run test lint reference

run: .venv/installed
	$(BIN)/mirplug run recipes/composer_hybrid.yaml
	$(BIN)/mirplug run recipes/blend_svm.yaml

test: lint
	$(BIN)/pytest --numprocesses 2 --dist worksteal

lint: .venv/installed-for-tests
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

reference: .venv/installed
	$(BIN)/python docs/write_reference.py

.venv/installed: pyproject.toml constraints.txt
	$(PYTHON) -m venv .venv
	$(INSTALL) --editable . pytest
	touch $@

.venv/installed-for-tests: .venv/installed
	$(INSTALL) --editable ".[test]"
	$(INSTALL) --only-binary essentia --editable ".[essentia]" \
		|| echo "essentia has no wheel for this platform, so its tests are skipped."
	touch $@
