PYTHON ?= python3
BIN := .venv/bin
INSTALLED := .venv/installed
TOOLS := .venv/installed-tools
PIP := $(BIN)/python -m pip install --quiet --disable-pip-version-check --constraint requirements.txt

.PHONY: help install tools demo serve test lint

help:
	@echo "make demo      play a short game in your browser (ARGS=\"--port 8001\" adds options)"
	@echo "make serve     start the server, to design and run studies in your browser"
	@echo "make test      run the tests (ARGS=tests/console picks some)"
	@echo "make lint      check style, types and imports"
	@echo "make install   only set up .venv, as demo and serve do first"
	@echo "make tools     also add the development tools, as test and lint do first"

install: $(INSTALLED)

tools: $(TOOLS)

demo: $(INSTALLED)
	$(BIN)/torbel demo $(ARGS)

serve: $(INSTALLED)
	$(BIN)/torbel serve $(ARGS)

test: $(TOOLS)
	PYTHONDONTWRITEBYTECODE= $(BIN)/python -m pytest --numprocesses 4 --dist loadgroup --no-loadscope-reorder $(ARGS)

lint: $(TOOLS)
	$(BIN)/ruff check
	$(BIN)/ruff format --check
	$(BIN)/mypy
	$(BIN)/lint-imports

$(INSTALLED): pyproject.toml requirements.txt | $(BIN)/pip
	@echo "Installing Torbel and its dependencies in .venv. The first time takes a minute or two."
	$(PIP) -e .
	@touch $@

$(TOOLS): pyproject.toml requirements.txt | $(BIN)/pip
	@echo "Installing Torbel and the development tools in .venv. The first time takes a few minutes."
	$(PIP) -e ".[dev]"
	@touch $(INSTALLED) $@

$(BIN)/pip:
	@$(PYTHON) -c 'import sys; sys.exit(sys.version_info < (3, 11))' 2>/dev/null || { \
		echo "Torbel needs Python 3.11 or newer, and $(PYTHON) gives: $$($(PYTHON) --version 2>&1)"; \
		echo "Name a newer one, as in: make $(MAKECMDGOALS) PYTHON=python3.12"; \
		exit 1; } >&2
	$(PYTHON) -m venv .venv
