PYTHON ?= python3
BIN := .venv/bin
BENCHMARKS ?= first_weeks unfamiliar other_filters accuracy text choices habits padding speed reading visibility server sharing watch watch_habits pages
PYTEST := $(BIN)/pytest --numprocesses=auto --maxprocesses=8 --dist=worksteal --quiet
# The tests start hundreds of processes, each of which would otherwise compile the source again.
unexport PYTHONDONTWRITEBYTECODE

.PHONY: demo test test-rest test-all lint bench lock

demo: .venv/product
	$(BIN)/hamwise demo

test: .venv/tools
	$(PYTEST) -m "not (server or slow)"

test-rest: .venv/tools
	$(PYTEST) -m "server or slow"

test-all: .venv/tools
	$(PYTEST)

lint: .venv/tools
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

bench: .venv/tools
	@test -n "$(CORPORA)" || { echo "Name the mail: make bench CORPORA=folder. See docs/benchmarks.md." >&2; exit 2; }
	$(BIN)/python -m compileall -q src
	@for name in $(BENCHMARKS); do $(BIN)/python benchmarks/$$name.py "$(CORPORA)" || failed=1; done; exit $${failed:-0}

lock: .venv/tools
	$(BIN)/uv pip compile pyproject.toml --extra all --group dev --universal --python-version 3.11 \
		--quiet --no-header --no-annotate --output-file requirements.lock

.venv/product: pyproject.toml requirements.lock
	$(PYTHON) -m venv .venv
	$(BIN)/pip install --quiet --disable-pip-version-check --constraint requirements.lock --editable .
	touch $@

.venv/tools: .venv/product
	$(BIN)/pip install --quiet --disable-pip-version-check --requirement requirements.lock
	touch $@
