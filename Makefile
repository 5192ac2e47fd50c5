PYTHON ?= python3
BIN := .venv/bin

.PHONY: demo test lint bench

demo: .venv/installed-core
	$(BIN)/coterie detect karate

# Kernels do not check bounds, so the second run makes Numba do it. It leaves out the slow tests
# that spend their time in other libraries, or on kernels that the rest reach too.
NOT_AGAIN := sdne or gnn or test_report or test_docs or each_plot or test_compare or random_graphs_pass
# The two test processes already fill the cores.
test: export OPENBLAS_NUM_THREADS = 1
test: .venv/installed-test
	$(BIN)/pytest -q -n 2 --dist loadgroup
	NUMBA_BOUNDSCHECK=1 $(BIN)/pytest -q -n 2 --dist loadgroup -m "not process" -k "not ($(NOT_AGAIN))"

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
