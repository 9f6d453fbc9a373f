PYTHON ?= python3
BIN := .venv/bin
READY := .venv/.ready

.PHONY: demo quick test lint bench

demo: $(READY)
	$(BIN)/judges demo --out runs/demo

quick: $(READY)
	$(BIN)/ruff check .
	$(BIN)/pytest -n 2 --dist worksteal -m "not slow"

test: lint
	$(BIN)/pytest -n 2 --dist loadfile

lint: $(READY)
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

bench: $(READY) .cache/inspect/bin/inspect
	$(BIN)/python -m compileall -q judges
	$(BIN)/python -m benchmarks

.cache/inspect/bin/inspect: | $(READY)
	$(BIN)/uv venv --quiet --clear --python $(BIN)/python .cache/inspect
	$(BIN)/uv pip install --quiet --compile-bytecode --python .cache/inspect/bin/python inspect-ai==0.3.299 openai

# Compiled now, because a sandbox cannot write bytecode and would compile on every command.
$(READY): pyproject.toml constraints.txt
	$(PYTHON) -m venv .venv
	$(BIN)/python -m pip install --quiet --disable-pip-version-check uv
	$(BIN)/uv pip install --quiet --compile-bytecode --python $(BIN)/python -c constraints.txt -e ".[dev]"
	touch $@
