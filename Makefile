BIN := .venv/bin

.PHONY: help train test test-slow test-cluster lint system-packages

help: ## List these targets
	@awk -F ':.*## ' '/^[a-z-]+:.*## / { printf "make %-16s %s\n", $$1, $$2 }' Makefile
	@echo 'The first of them sets up .venv, with the Python that .python-version names.'

train: .venv/installed ## Train the cylinders preset
	$(BIN)/stess train cylinders

test: system-packages ## Run the tests
	$(BIN)/pytest -q -n 2 -m 'not cluster and not ros and not slow'
	$(BIN)/pytest -q -m ros

test-slow: system-packages ## Run the long trainings and command-line sessions
	$(BIN)/pytest -q -n 2 -m slow

test-cluster: system-packages ## Run the tests that start and kill Ray nodes
	$(BIN)/pytest -q -m cluster

system-packages: .venv/installed-dev ## As root on Debian, install the programs that the tests use
	scripts/system_packages.sh

lint: .venv/installed-dev ## Check style, types and imports
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

INSTALL_INPUTS := pyproject.toml constraints.txt .python-version

.venv/installed: $(INSTALL_INPUTS)
	@scripts/install.sh .venv user
	@touch $@

.venv/installed-dev: $(INSTALL_INPUTS)
	@scripts/install.sh .venv dev
	@touch $@ .venv/installed
