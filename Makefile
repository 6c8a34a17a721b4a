# Needs only Python 3.15 or newer: uv goes into .tools, and all else from uv.lock into .venv.
# Each target installs only what it uses. Tests of an extra or of an outside program skip without it.
PYTHON ?= python3
UV_VERSION = 0.14.1
TOOLS = .tools/uv-$(UV_VERSION)
UV = $(TOOLS)/bin/uv
RUN = $(UV) run --locked --python $(PYTHON) --no-default-groups
EVERYTHING = $(UV) run --locked --python $(PYTHON) --all-extras --all-groups

.PHONY: demo test test-slow test-all test-install lint bench npm

demo: $(UV)
	$(RUN) foretype demo $(ARGS)

test: $(UV)
	$(RUN) --group test pytest -m "not slow" -n logical --maxprocesses 8 --dist loadfile $(ARGS)

# The rest: faults, clusters, browsers and whole builds. One at a time, as some have deadlines.
test-slow: $(UV)
	$(RUN) --group test pytest -m slow $(ARGS)

# Both, with Kafka, PostgreSQL, Spark, the browser's driver and the benchmarks' packages.
test-all: $(UV)
	$(EVERYTHING) pytest $(ARGS)

# Installs from a wheel, from git and as the Dockerfile does. It needs the package index.
test-install: $(UV)
	$(RUN) --group test pytest tests/install/check_*.py $(ARGS)

lint: $(UV)
	$(EVERYTHING) ruff check
	$(EVERYTHING) ruff format --check
	$(EVERYTHING) mypy

bench: $(UV)
	$(RUN) --group bench python -m bench table $(ARGS)

# The search box, for sites that bundle or host it themselves. It needs npm.
npm: $(UV)
	$(RUN) python -m foretype_node.widget.package dist/npm
	npm pack ./dist/npm --pack-destination dist

$(UV):
	$(PYTHON) -m venv $(TOOLS)
	$(TOOLS)/bin/python -m pip install --quiet --disable-pip-version-check uv==$(UV_VERSION)
