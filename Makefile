PYTHON ?= python3
DEVICE ?= cpu
BIN := .venv/bin
UV := .uv/bin/uv
SYNC := $(UV) sync --locked --inexact --python $(PYTHON)

.PHONY: help setup run test test-gpu lint ci bench facilities stress verdicts validate notebooks peer

help: ## List the targets
	@awk -F ':.*## ' '/^[a-z-]+:.*## / { printf "make %-10s %s\n", $$1, $$2 }' $(MAKEFILE_LIST)

setup: .venv/.synced ## Install the locked dependencies into .venv

run: setup ## Simulate the metro's rush hour
	$(BIN)/stationsim run layouts/metro.geojson

test: setup ## Run the tests
	STATIONSIM_THREADS=1 $(BIN)/pytest --numprocesses auto --dist loadfile

test-gpu: setup ## Compare a GPU with the CPU
	$(BIN)/pytest tests/engine/test_repeatability.py -k gpu -rs

lint: setup ## Check style, formatting and types
	$(BIN)/ruff check
	$(BIN)/ruff format --check
	$(BIN)/mypy

ci: lint test ## Do what CI does

bench: $(UV) ## Time stationsim beside JuPedSim; DEVICE=gpu for a GPU
	$(SYNC) --group bench
	$(BIN)/python -m validation.benchmark --device $(DEVICE)

facilities: setup ## Measure the flow of each facility at 50 odd sizes
	$(BIN)/python -m validation.facilities

stress: setup ## Run 1,000 generated stations
	$(BIN)/python -m validation.stress

verdicts: setup ## Hold the verdict to its properties on 300 generated stations
	$(BIN)/python -m validation.verdicts

validate: setup ## Compare the models with measurements, and run the verification suite
	$(BIN)/stationsim validate recordings --out results/recordings
	$(BIN)/stationsim validate planning --out results/planning
	$(BIN)/stationsim validate --verification

notebooks: setup ## Run the notebooks into results/notebooks; QUICK=1 shortens them
	mkdir -p results/notebooks
	cp validation/*.ipynb results/notebooks
	$(BIN)/jupyter execute --inplace results/notebooks/*.ipynb

peer: $(UV) ## Run and tune JuPedSim on the recorded experiments
	$(SYNC) --group bench
	$(BIN)/python -m validation.peer

$(UV):
	$(PYTHON) -m venv .uv
	.uv/bin/python -m pip install --quiet "uv>=0.14,<0.15"

.venv/.synced: pyproject.toml uv.lock | $(UV)
	$(SYNC)
	touch $@
