PYTHON ?= python3
BIN := .venv/bin
INSTALL := $(BIN)/python -m pip install --quiet --constraint constraints.txt

.PHONY: demo test lint models

demo: .venv/runtime
	$(BIN)/tweetpulse demo $(ARGS)

# Tests that need a service which could not be started are skipped and named; with CI set, they fail.
test: .venv/development
	-$(BIN)/python scripts/services start
	-scripts/get-chromium $(BIN)/python
	$(BIN)/pytest $(ARGS); status=$$?; $(BIN)/python scripts/services stop; exit $$status

lint: .venv/development
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

models: .venv/development
	scripts/build-models $(DATA)

$(BIN)/python:
	$(PYTHON) -m venv .venv

.venv/runtime: pyproject.toml constraints.txt | $(BIN)/python
	@echo "Installing Tweetpulse in .venv"
	$(INSTALL) --editable .
	touch $@

.venv/development: pyproject.toml constraints.txt | $(BIN)/python
	@echo "Installing Tweetpulse, TensorFlow and the development tools in .venv"
	$(INSTALL) --editable '.[dev,train]'
	touch $@ .venv/runtime
