PYTHON ?= python3
VENV ?= .venv
BIN := $(VENV)/bin
ARGS ?= experiment=adaboost_consistency

.PHONY: run test soak lint bench gallery docs

run: $(VENV)/.run
	$(BIN)/python -m simulate $(ARGS)

test: $(VENV)/.test
	$(BIN)/python -m pytest -q -n auto --maxprocesses 4 --dist worksteal

soak: $(VENV)/.test $(VENV)/.peers $(VENV)/.libraries
	SOAK=1 $(BIN)/python -m pytest -q -n auto --maxprocesses 4 --dist worksteal

lint: $(VENV)/.lint
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	PYTHON=$(abspath $(BIN))/python .ci/check-source

bench: $(VENV)/.peers $(VENV)/.dask
	$(BIN)/python benchmarks/studies.py
	$(BIN)/python benchmarks/rounds.py
	$(BIN)/python benchmarks/counts.py
	$(BIN)/python benchmarks/scale.py
	$(BIN)/python benchmarks/search.py
	$(BIN)/python benchmarks/coupled.py
	$(BIN)/python benchmarks/multiclass.py
	$(BIN)/python benchmarks/paths.py
	$(BIN)/python benchmarks/wide.py
	$(BIN)/python benchmarks/command_line.py
	$(BIN)/python benchmarks/reports.py
	$(BIN)/python benchmarks/growth.py
	$(BIN)/python benchmarks/from_data.py
	$(BIN)/python benchmarks/dask_tasks.py

gallery: $(VENV)/.peers $(VENV)/.test
	PATH="$(abspath $(BIN)):$$PATH" $(BIN)/python docs/refresh.py

docs: $(VENV)/.docs
	$(BIN)/python -m sphinx --quiet --fresh-env --fail-on-warning docs docs/_build/html

$(BIN)/python:
	$(PYTHON) -m venv $(VENV)

# A stamp for each extra, so that a target installs what it needs and no more.
$(VENV)/.run: pyproject.toml | $(BIN)/python
	$(BIN)/python -m pip install --quiet --editable .
	touch $@

$(VENV)/.%: pyproject.toml | $(BIN)/python
	$(BIN)/python -m pip install --quiet --editable '.[$*]'
	touch $@
