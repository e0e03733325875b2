PYTHON ?= python3
VENV ?= .venv
BIN := $(abspath $(VENV))/bin
export PATH := $(BIN):$(PATH)

PYTEST := OMP_NUM_THREADS=1 $(BIN)/pytest -q -n auto --maxprocesses 4 --dist worksteal

.PHONY: lab test test-changed export outputs problems docs bench

lab: $(VENV)/dev.stamp ## Open the book in JupyterLab
	$(BIN)/jupyter lab nbs/index.ipynb $(if $(filter 0,$(shell id -u)),--allow-root) $(ARGS)

test: $(VENV)/dev.stamp ## Lint, check types, and run the notebooks and the tests
	$(BIN)/ruff check
	$(BIN)/ruff format --check
	$(BIN)/mypy & types=$$!; $(PYTEST) $(ARGS); tests=$$?; wait $$types && exit $$tests

test-changed: export ## Test only what differs from the last commit, or from BASE=commit
	$(BIN)/ruff check
	$(PYTEST) --changed-since $(or $(BASE),HEAD) $(ARGS)

export: $(VENV)/dev.stamp ## Write kdenb/ from the notebooks
	$(BIN)/ruff format -q
	$(BIN)/nbdev-export

outputs: export ## Run notebooks and store their outputs: all, or NB=path
	$(BIN)/nbdev-test --save $(NB)
	$(BIN)/python scripts/tidy_outputs.py
	$(BIN)/nbdev-clean
	$(BIN)/python scripts/make_sheets.py  # a sheet keeps no outputs

problems: $(VENV)/dev.stamp ## Write the problem sheets from solutions/
	$(BIN)/ruff format -q solutions
	$(BIN)/python scripts/make_sheets.py

docs: $(VENV)/dev.stamp ## Build the site in _docs/
	$(BIN)/python scripts/build_site.py

bench: $(VENV)/bench.stamp ## Run benchmarks: all, or ONLY=names. TABLES=folder adds the tables
	$(BIN)/python benchmarks/run.py $(ONLY) $(if $(TABLES),--tables "$(TABLES)")

$(VENV)/dev.stamp: settings.ini setup.py
	$(PYTHON) -m venv $(VENV)
	$(BIN)/python -m pip install -q -e ".[dev]"
	touch $@

$(VENV)/bench.stamp: $(VENV)/dev.stamp
	$(BIN)/python -m pip install -q -e ".[bench]"
	touch $@
