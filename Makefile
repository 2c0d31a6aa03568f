# Each target sets up the environment it needs. Only Python 3.11 or later is required.

PYTHON ?= python3
VENV ?= .venv
# `make bench` keeps the other tools and the timed copy of mdlsel apart, so that neither
# pays for importing the other's packages (pyarrow and pandas each load the other if they can).
BENCH_VENV ?= .venv-bench
TIMED_VENV ?= .venv-timed
# Passed on to pytest or benchmarks/speed.py: make bench ARGS="select --rows 1e3"
ARGS ?=

INSTALL = -m pip install --quiet --disable-pip-version-check

.PHONY: help demo test lint docs bench

help:
	@echo "make demo    run mdlsel on two sample files"
	@echo "make test    run the tests"
	@echo "make lint    check style, formatting and types"
	@echo "make docs    write the reference pages from the code"
	@echo "make bench   time mdlsel beside other tools (ARGS=--help lists the parts)"

demo: $(VENV)/.installed
	$(VENV)/bin/mdlsel select sample_data/waits.csv
	$(VENV)/bin/mdlsel select sample_data/doctor_visits.csv

test: $(VENV)/.installed-dev
	$(VENV)/bin/pytest -n auto $(ARGS)

lint: $(VENV)/.installed-dev
	$(VENV)/bin/ruff check .
	$(VENV)/bin/ruff format --check .
	$(VENV)/bin/mypy

docs: $(VENV)/.installed
	$(VENV)/bin/python docs/generate.py

# pip reinstalls a local directory every time, so the timed copy is always the current source.
bench: $(BENCH_VENV)/.installed-peers | $(TIMED_VENV)/bin/pip
	$(TIMED_VENV)/bin/python $(INSTALL) --compile ".[plot]"
	$(TIMED_VENV)/bin/python benchmarks/speed.py --peers $(BENCH_VENV) $(ARGS)

$(VENV)/.installed: pyproject.toml | $(VENV)/bin/pip
	$(VENV)/bin/python $(INSTALL) --editable .
	@touch $@

$(VENV)/.installed-dev: pyproject.toml | $(VENV)/bin/pip
	$(VENV)/bin/python $(INSTALL) --editable ".[dev]"
	@touch $@ $(VENV)/.installed

$(BENCH_VENV)/.installed-peers: benchmarks/peers/requirements.txt | $(BENCH_VENV)/bin/pip
	$(BENCH_VENV)/bin/python $(INSTALL) --requirement $<
	@touch $@

# pip is the last thing that venv writes, so a half-made environment is made again.
$(addsuffix /bin/pip,$(sort $(VENV) $(BENCH_VENV) $(TIMED_VENV))):
	@$(PYTHON) -c 'import sys; sys.version_info >= (3, 11) or sys.exit("Python 3.11 or later is needed: name one, as in make PYTHON=python3.12")'
	$(PYTHON) -m venv $(@:/bin/pip=)
