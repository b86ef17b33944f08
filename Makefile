PYTHON_VERSION := $(shell cat .python-version)
PYTHON ?= python$(PYTHON_VERSION)
BIN := .venv/bin
INSTALLED := .venv/installed
BENCH := .venv-bench
CORPUS ?= ../shared/corpus

# $(call create_venv,DIRECTORY) replaces DIRECTORY with an empty virtual environment.
define create_venv
@$(PYTHON) -c '' 2>/dev/null || { echo "timbrel needs $(PYTHON) on PATH: run \`uv python install $(PYTHON_VERSION)\`, or get it from https://www.python.org/downloads/" >&2; exit 1; }
$(PYTHON) -m venv --clear $(1)
endef

.PHONY: study install test test-slow lint bench expected schema lock

study: $(INSTALLED) ## Build the starter study, or the one in config/config.yaml
	$(BIN)/timbrel study

install: $(INSTALLED)

$(INSTALLED): .python-version pyproject.toml requirements.lock
	$(call create_venv,.venv)
	$(BIN)/python -m pip install --quiet --requirement requirements.lock
	$(BIN)/python -m pip install --quiet --no-deps --editable .
	touch $@

test: $(INSTALLED)
	OMP_NUM_THREADS=1 $(BIN)/python -m pytest --quiet --numprocesses auto --dist loadfile

test-slow: $(INSTALLED) ## Slurm, repeated kills and fuzzing
	$(BIN)/python -m pytest --quiet -m slow

lint: $(INSTALLED)
	$(BIN)/ruff check
	$(BIN)/ruff format --check
	$(BIN)/mypy
	$(BIN)/lint-imports

$(BENCH)/installed: .python-version pyproject.toml requirements.lock $(wildcard benchmarks/requirements/*)
	$(call create_venv,$(BENCH))
	$(BENCH)/bin/python -m pip install --quiet --requirement requirements.lock \
		$(addprefix --requirement ,$(wildcard benchmarks/requirements/*))
	$(BENCH)/bin/python -m pip install --quiet --no-deps --editable . basic-pitch==0.4.0
	touch $@

bench: RUN = $(BENCH)/bin/python benchmarks
bench: $(BENCH)/installed ## Every benchmark, beside its peer, on the reference corpus
	$(BENCH)/bin/timbrel study results-bench/tables/solos_realtime.csv \
		results-bench/examples/notes.h5 \
		--configfile $(CORPUS)/study.yaml --config results_dir=results-bench
	$(RUN)/descriptors.py --notes $(CORPUS)/notes --solos $(CORPUS)/solos
	$(RUN)/lda_knn.py
	$(RUN)/elimination.py
	$(RUN)/networks.py results-bench
	$(RUN)/solos.py results-bench
	$(RUN)/pitches.py $(CORPUS)/ensembles --memory
	$(RUN)/transcribe.py $(CORPUS)/ensembles
	$(RUN)/identify.py $(CORPUS)/notes --hour
	$(RUN)/audit.py $(CORPUS)/notes/philharmonia
	$(RUN)/interfaces.py $(CORPUS)/notes/philharmonia
	$(RUN)/databases.py
	$(RUN)/inspecting.py
	$(RUN)/scale.py $(CORPUS)/notes

expected: study ## Accept the starter study's tables as those that CI expects
	$(BIN)/python scripts/compare_tables.py --accept results/tables tests/expected

schema: $(INSTALLED)
	$(BIN)/python -m timbrel.settings.study > workflow/schemas/config.schema.yaml

lock: ## Lock the latest release of each library; needs uv
	uv pip compile --quiet --upgrade --universal --python-version $(PYTHON_VERSION) --all-extras \
		--no-header --no-annotate pyproject.toml --output-file requirements.lock
