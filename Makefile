PYTHON ?= python3
BIN := $(CURDIR)/.venv/bin
PYTEST_ARGS ?= -n 2 --dist worksteal

.PHONY: help demo test lint bench reference

help: ## List these targets
	@sed -n 's/^\([a-z]*\):.*## /\1\t/p' Makefile | expand -t 12

demo: .venv/installed ## Spawn, steer and tear down a task on a scratch repository
	@"$(BIN)/python" scripts/demo.py

test: .venv/installed-test ## Run the tests; those that need a missing program are skipped
	@scripts/install-agents || echo "The tests of the real agents will be skipped."
	@scripts/install-python39 || echo "The test on Python 3.9 will be skipped."
	"$(BIN)/pytest" $(PYTEST_ARGS)

lint: .venv/installed-lint ## Check style, types and documentation
	"$(BIN)/ruff" check
	"$(BIN)/ruff" format --check
	"$(BIN)/mypy"
	"$(BIN)/mypy" scripts/demo.py scripts/reference.py
	PATH="$(BIN):$$PATH" ansible-lint
	PATH="$(BIN):$$PATH" antsibull-docs lint-collection-docs --plugin-docs --validate-collection-refs self .
	"$(BIN)/python" scripts/reference.py --check

bench: .venv/installed-test ## Time each operation; pass options in BENCH_ARGS
	"$(BIN)/python" benchmarks/run.py $(BENCH_ARGS)

reference: .venv/installed ## Write docs/reference from the modules' and roles' own documentation
	"$(BIN)/python" scripts/reference.py

.venv/installed: pyproject.toml
	@$(PYTHON) -c 'import sys; sys.exit(sys.version_info < (3, 11) and "Python 3.11 or newer is needed: make PYTHON=/path/to/python")'
	@echo "Installing into .venv"
	@test -x "$(BIN)/pip" || $(PYTHON) -m venv .venv
	@"$(BIN)/pip" install --quiet --disable-pip-version-check --editable .
	@touch $@

.venv/installed-%: .venv/installed
	"$(BIN)/pip" install --quiet --disable-pip-version-check --editable '.[$*]'
	@touch $@
