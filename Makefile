PYTHON ?= python3
BIN := .venv/bin

.PHONY: train test test-cluster lint system-packages

train: .venv/installed
	$(BIN)/stess train cylinders

test: system-packages
	$(BIN)/pytest -q -n 2 -m 'not cluster and not ros'
	$(BIN)/pytest -q -m ros

test-cluster: system-packages
	$(BIN)/pytest -q -m cluster

system-packages: .venv/installed-dev
	scripts/system_packages.sh

lint: .venv/installed-dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

$(BIN)/python:
	@$(PYTHON) -c 'import sys; sys.exit(sys.version_info < (3, 11) and "stess_ray needs Python 3.11 or later: make PYTHON=python3.11")'
	$(PYTHON) -m venv .venv

.venv/installed: pyproject.toml constraints.txt | $(BIN)/python
	$(BIN)/pip install -q -c constraints.txt -e .
	touch $@

.venv/installed-dev: pyproject.toml constraints.txt | $(BIN)/python
	$(BIN)/pip install -q -c constraints.txt -e '.[dev]'
	touch $@ .venv/installed
