PYTHON ?= python3
BIN := .venv/bin
UV := .uv/bin/uv
SYNC := $(UV) sync --locked --inexact --python $(PYTHON)

.PHONY: help setup run test lint ci bench capacities

help: ## List the targets
	@awk -F ':.*## ' '/^[a-z]+:.*## / { printf "make %-10s %s\n", $$1, $$2 }' $(MAKEFILE_LIST)

setup: .venv/.synced ## Install the locked dependencies into .venv

run: setup ## Simulate the metro's rush hour
	$(BIN)/stationsim run layouts/metro.geojson

test: setup ## Run the tests
	$(BIN)/pytest

lint: setup ## Check style, formatting and types
	$(BIN)/ruff check
	$(BIN)/ruff format --check
	$(BIN)/mypy

ci: lint test ## Do what CI does

bench: $(UV) ## Time stationsim beside JuPedSim
	$(SYNC) --group bench
	$(BIN)/python -m validation.benchmark

capacities: setup ## Measure the default model's flows and speeds
	$(BIN)/python -m validation.capacities

$(UV):
	$(PYTHON) -m venv .uv
	.uv/bin/python -m pip install --quiet "uv>=0.14,<0.15"

.venv/.synced: pyproject.toml uv.lock | $(UV)
	$(SYNC)
	touch $@
