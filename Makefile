PYTHON ?= $(shell python3.11 -c '' 2>/dev/null && echo python3.11 || echo python3)
BIN := .venv/bin

.PHONY: help train test test-cluster lint system-packages

help: ## List these targets
	@awk -F ':.*## ' '/^[a-z-]+:.*## / { printf "make %-16s %s\n", $$1, $$2 }' Makefile
	@echo 'The first of them sets up .venv. To choose its Python: make train PYTHON=python3.11'

train: .venv/installed ## Train the cylinders preset
	$(BIN)/stess train cylinders

test: system-packages ## Run the tests
	$(BIN)/pytest -q -n 2 -m 'not cluster and not ros'
	$(BIN)/pytest -q -m ros

test-cluster: system-packages ## Run the slow tests, which start and kill Ray nodes
	$(BIN)/pytest -q -m cluster

system-packages: .venv/installed-dev ## As root on Debian, install the programs that the tests use
	scripts/system_packages.sh

lint: .venv/installed-dev ## Check style, types and imports
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

# pip is the target, as a venv that failed half way already has its python.
$(BIN)/pip:
	@command -v $(PYTHON) > /dev/null || { echo 'There is no $(PYTHON). Install Python 3.11, or name it: make train PYTHON=PATH' >&2; exit 1; }
	@$(PYTHON) scripts/check_python.py
	$(PYTHON) -m venv .venv

.venv/installed: pyproject.toml constraints.txt | $(BIN)/pip
	@echo 'Installing into .venv. With torch this is a download of up to 3 GB.'
	$(BIN)/pip install -q -c constraints.txt -e .
	touch $@

.venv/installed-dev: pyproject.toml constraints.txt | $(BIN)/pip
	$(BIN)/pip install -q -c constraints.txt -e '.[dev]'
	touch $@ .venv/installed
