PYTHON ?= python3
VENV ?= .venv
BIN := $(abspath $(VENV))/bin
READY := $(VENV)/.installed
DATA ?= ../shared/data/ellipse
TRAINING ?= ../shared/data

.PHONY: setup demo test lint wheel stress bench weights docs

setup: $(READY)

# pip would compile the modules on one core. Like pip, go on past those written for another Python.
$(READY): pyproject.toml constraints.txt
	$(PYTHON) -m venv $(VENV)
	$(BIN)/pip install --quiet --no-compile -c constraints.txt -e ".[dev]"
	$(BIN)/python -W ignore -m compileall -qq -j 0 $(VENV)/lib cohpipe || true
	touch $@

demo: $(READY)
	$(BIN)/cohpipe demo

test: lint
	$(BIN)/pytest -n 2 --dist loadgroup --no-loadscope-reorder

lint: $(READY)
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports --no-logo

# Installs a built wheel, then the committed tree by its git URL, and runs each from elsewhere.
wheel: $(READY)
	$(BIN)/python -m tests.support.install_check

# Needs Debian's slurmctld, slurmd, slurm-client and munge; without them the Slurm tests skip.
stress: $(READY)
	$(BIN)/pytest -m stress

# DATA is the folder of the ELLIPSE essays. ARGS=--help lists the options.
bench: $(READY)
	@$(BIN)/pip install --quiet -c constraints.txt ctranslate2
	@$(BIN)/python -m benchmarks.speed $(DATA) $(ARGS)

# Rebuilds the shipped ready scorers. weights/README.md says what the folder TRAINING holds.
weights: $(READY)
	$(BIN)/python -m weights.build $(TRAINING)

# Renews the manual's table of the kinds of fault from their files.
docs: $(READY)
	$(BIN)/python -m tests.support.manual
