PYTHON ?= python3
# The newest is the newest that Numba supports. constraints.txt has wheels for each.
PYTHON_VERSIONS := 3.11 3.12 3.13 3.14 3.15
PYTHON_VERSION = $(shell $(PYTHON) -c 'import sys; print("%d.%d" % sys.version_info[:2])' 2>/dev/null)
BIN := .venv/bin
DENO := DENO_NO_UPDATE_CHECK=1 $(BIN)/deno
INSTALL := $(BIN)/pip install --quiet --disable-pip-version-check --constraint constraints.txt
AVX2 := NUMBA_CPU_NAME=haswell NUMBA_CPU_FEATURES=+avx,+avx2

.PHONY: demo test test-page test-quick test-generic test-avx2 lint bench bench-avx2 familiarity theory chaos soak stubs

demo: .venv/has-server
	@$(BIN)/hopfield demo

test: .venv/has-dev
	$(BIN)/pytest

# These need Chromium: `chromium` on the PATH, or the program that CHROMIUM names.
test-page: .venv/has-dev
	$(BIN)/pytest tests/page

# For use while editing: the core, and the service through one client on one Redis.
test-quick: .venv/has-dev
	$(BIN)/pytest --hypothesis-profile=quick tests/core tests/client tests/service \
		-k "not (async or cluster or sentinel)"

# The same bits are promised on any CPU, so the kernels are also tested without vector extensions.
test-generic: .venv/has-dev
	NUMBA_CPU_NAME=generic $(BIN)/pytest --hypothesis-profile=quick tests/core

# AVX2 has instructions of its own, which a CPU with AVX-512 would otherwise never run.
test-avx2: .venv/has-dev
	$(AVX2) $(BIN)/pytest --hypothesis-profile=quick tests/core

lint: .venv/has-dev
	$(BIN)/ruff check
	$(BIN)/ruff format --check
	$(BIN)/mypy
	$(BIN)/lint-imports
	$(BIN)/buf lint proto
	$(DENO) lint
	$(DENO) fmt --check

# The peers get OpenBLAS's native kernel, whatever this machine has pinned.
bench: .venv/has-bench
	env -u OPENBLAS_CORETYPE -u OPENBLAS_L2_SIZE $(BIN)/python -m benchmarks

# Holds both sides to AVX2 on a processor that has AVX-512.
bench-avx2: .venv/has-bench
	env -u OPENBLAS_L2_SIZE OPENBLAS_CORETYPE=Haswell FAISS_SIMD_LEVEL=AVX2 $(AVX2) \
		NPY_DISABLE_CPU_FEATURES="X86_V4 AVX512_ICL AVX512_SPR" $(BIN)/python -m benchmarks

familiarity: .venv/has-bench
	$(BIN)/python -m benchmarks.familiarity

theory: .venv/has-bench
	$(BIN)/python -m benchmarks.theory docs/images/rules.png docs/images/temperature.png

chaos: .venv/has-dev
	$(BIN)/python -m tests.faults.chaos

soak: .venv/has-dev
	$(BIN)/python -m tests.faults.soak

stubs:
	PYTHON=$(PYTHON) proto/generate

$(BIN)/pip:
	$(if $(filter $(PYTHON_VERSIONS),$(PYTHON_VERSION)),,$(error \
		Python $(firstword $(PYTHON_VERSIONS)) to $(lastword $(PYTHON_VERSIONS)) is needed, but $(PYTHON) is \
		$(or $(PYTHON_VERSION),missing): name another, as in `make $(or $(MAKECMDGOALS),demo) \
		PYTHON=python$(lastword $(PYTHON_VERSIONS))`))
	$(PYTHON) -m venv .venv

.venv/has-%: pyproject.toml constraints.txt | $(BIN)/pip
	$(INSTALL) --editable ".[$*]"
	@touch $@
