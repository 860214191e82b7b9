PYTHON ?= python3
BIN := .venv/bin
INSTALLED := .venv/installed

.PHONY: help install demo serve test lint

help:
	@echo "make demo      play a short game in your browser (ARGS=\"--port 8001\" adds options)"
	@echo "make serve     start the server, to design and run studies in your browser"
	@echo "make test      run the tests (ARGS=tests/console picks some)"
	@echo "make lint      check style, types and imports"
	@echo "make install   only set up .venv, as each of the others does first"

install: $(INSTALLED)

demo: $(INSTALLED)
	$(BIN)/torbel demo $(ARGS)

serve: $(INSTALLED)
	$(BIN)/torbel serve $(ARGS)

test: $(INSTALLED)
	PYTHONDONTWRITEBYTECODE= $(BIN)/python -m pytest --numprocesses 4 --dist loadgroup --no-loadscope-reorder $(ARGS)

lint: $(INSTALLED)
	$(BIN)/ruff check
	$(BIN)/ruff format --check
	$(BIN)/mypy
	$(BIN)/lint-imports

$(INSTALLED): pyproject.toml requirements.txt | $(BIN)/pip
	@echo "Installing Torbel and its dependencies in .venv. The first time takes a minute or two."
	$(BIN)/python -m pip install --quiet --disable-pip-version-check -r requirements.txt -e ".[dev]"
	@touch $@

$(BIN)/pip:
	@$(PYTHON) -c 'import sys; sys.exit(sys.version_info < (3, 11))' 2>/dev/null || { \
		echo "Torbel needs Python 3.11 or newer, and $(PYTHON) gives: $$($(PYTHON) --version 2>&1)"; \
		echo "Name a newer one, as in: make $(MAKECMDGOALS) PYTHON=python3.12"; \
		exit 1; } >&2
	$(PYTHON) -m venv .venv
