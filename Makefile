PYTHON ?= python3
VENV ?= .venv

.PHONY: demo test test-verdicts lint

demo: $(VENV)/.installed
	$(VENV)/bin/grade demo

# Some tests wait for a timeout, so three workers keep two cores busy.
PYTEST = $(VENV)/bin/pytest -q -n 3 --dist loadfile

test: $(VENV)/.installed-dev
	$(PYTEST) --ignore tests/audit/verdicts

test-verdicts: $(VENV)/.installed-dev
	$(PYTEST) tests/audit/verdicts

lint: $(VENV)/.installed-dev
	$(VENV)/bin/ruff check .
	$(VENV)/bin/ruff format --check .
	$(VENV)/bin/mypy
	$(VENV)/bin/lint-imports --no-cache

$(VENV)/bin/pip:
	$(PYTHON) -m venv $(VENV)

$(VENV)/.installed: pyproject.toml | $(VENV)/bin/pip
	$(VENV)/bin/pip install --quiet --editable .
	touch $@

$(VENV)/.installed-dev: pyproject.toml | $(VENV)/bin/pip
	$(VENV)/bin/pip install --quiet --editable '.[dev]'
	touch $@ $(VENV)/.installed
