PYTHON ?= python3
VENV ?= .venv
BIN := $(VENV)/bin

.PHONY: run test lint constraints

# Flags for `hdflow serve` go in ARGS, as in: make run ARGS="--port 9000"
run: $(VENV)/.has-local
	$(BIN)/hdflow serve $(ARGS)

# Most tests wait on servers, so three at once suit even two cores.
test: $(VENV)/.has-dev
	$(BIN)/pytest --numprocesses 3 --dist loadfile $(ARGS)

lint: $(VENV)/.has-dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

# Pins what is installed. To upgrade, first empty constraints.txt and delete the virtual environment.
# Use the oldest Python that must work, such as Debian 12's 3.11.2: a newer one picks versions that it cannot install.
constraints: $(VENV)/.has-dev
	$(BIN)/pip list --format=freeze --exclude hdflow-serve --exclude pip --exclude setuptools > constraints.txt

$(VENV)/.has-local: EXTRAS = local,learn
$(VENV)/.has-dev: EXTRAS = local,eval,docker,otel,dev
$(VENV)/.has-%: pyproject.toml constraints.txt | $(BIN)/pip
	$(BIN)/pip install --quiet --constraint constraints.txt --editable '.[$(EXTRAS)]'
	touch $@

$(BIN)/pip:
	$(PYTHON) -m venv $(VENV)
