PYTHON ?= python3
BIN := .venv/bin

.PHONY: demo test docs lint bench

demo: .venv/installed-core
	$(BIN)/coterie detect karate

# Kernels do not check bounds, so the tests make Numba do it. Compiling takes much of their time,
# so only the engine's threads are tested again, on the code as users get it.
PLAIN := threads_change_nothing and planted and (leiden or louvain or label_propagation)
PYTEST := $(BIN)/pytest -q -n 2 --dist loadgroup
# The two test processes already fill the cores.
test: export OPENBLAS_NUM_THREADS = 1
test: .venv/installed-test
	NUMBA_BOUNDSCHECK=1 $(PYTEST)
	$(PYTEST) -k "$(PLAIN)"

docs: .venv/installed-core
	$(BIN)/python docs/tables.py

lint: .venv/installed-lint
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

bench: .venv/installed-bench $(if $(filter walks,$(ARGS)),.venv/node2vec)
	NODE2VEC_PYTHON=.venv/node2vec/bin/python $(BIN)/python -m benchmarks $(ARGS)

# PecanPy needs NumPy 1, so these peers have an environment of their own.
.venv/node2vec:
	$(PYTHON) -m venv $@
	$@/bin/python -m pip install --quiet pecanpy fastnode2vec

$(BIN)/python:
	$(PYTHON) -m venv .venv

.venv/installed-%: pyproject.toml | $(BIN)/python
	$(BIN)/python -m pip install --quiet --editable ".$(if $(filter core,$*),,[$*])"
	touch $@
