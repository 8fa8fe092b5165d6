PYTHON ?= python3
VENV ?= .venv
BIN := $(VENV)/bin
LOWEST ?= build/lowest
# On all cores. The tests start hundreds of processes that import this code.
COMPILE := $(BIN)/python -m compileall -qq -j 0 -x '/tests/'

.PHONY: demo test lint lowest benchmarks

demo: $(VENV)/.installed
	$(BIN)/mlgrader demo

test: $(VENV)/.installed-dev
	$(COMPILE) autograder reference
	$(BIN)/pytest -n auto --dist loadfile $(TESTS)

lint: $(VENV)/.installed-dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

# The oldest versions that pyproject.toml allows. Give it the oldest Python, which has their wheels.
lowest:
	rm -rf $(LOWEST)
	$(PYTHON) -m venv $(LOWEST)
	$(LOWEST)/bin/pip install --quiet uv
	$(LOWEST)/bin/uv pip install --quiet --python $(LOWEST) --resolution lowest-direct \
		--editable '.[cluster]'
	$(LOWEST)/bin/mlgrader demo $(LOWEST)/demo

benchmarks: $(VENV)/.installed-dev
	$(BIN)/pip install --quiet otter-grader
	$(BIN)/python -m benchmarks $(ONLY)

$(BIN)/pip:
	$(PYTHON) -m venv $(VENV)

$(VENV)/.installed: pyproject.toml | $(BIN)/pip
	$(BIN)/pip install --quiet --editable .
	touch $@

$(VENV)/.installed-dev: pyproject.toml constraints.txt | $(BIN)/pip
	$(BIN)/pip install --quiet --constraint constraints.txt uv
	$(BIN)/uv pip install --quiet --python $(VENV) --constraint constraints.txt --editable '.[dev]'
	-$(COMPILE) $(VENV)/lib > /dev/null
	touch $@ $(VENV)/.installed
