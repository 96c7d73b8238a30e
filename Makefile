# `make demo` and `make test` set up all that they need in .venv.

VERSION := $(shell cat .python-version)
PYTHON ?= $(shell for p in python$(VERSION) python3; do $$p -c '' 2>/dev/null && echo $$p && break; done)
JOBS ?= 2

BIN := .venv/bin
INSTALL := $(BIN)/python -m pip install --quiet --disable-pip-version-check --no-deps --no-compile
LOCK := $(BIN)/uv pip compile --quiet --universal --python-version $(VERSION) --generate-hashes \
	--custom-compile-command 'make lock' $(ARGS)
LOCK_PROJECT := $(LOCK) pyproject.toml

# Nothing is compiled as it is installed, so each process would compile NumPy and SciPy anew.
unexport PYTHONDONTWRITEBYTECODE
export PATH := $(CURDIR)/$(BIN):$(PATH)

.PHONY: help demo test trials lint lock clients redis
.NOTPARALLEL:

help:
	@echo 'make demo   Run the service on a generated site  (ARGS="--port 8001")'
	@echo 'make test   Run the tests                        (ARGS=tests/storage/backup JOBS=4)'
	@echo 'make trials Run the long fault trials, for about 45 minutes'
	@echo 'make lint   Check style, types and the import rules'
	@echo 'make lock   Write requirements/ anew from pyproject.toml  (ARGS=--upgrade)'
	@echo 'make clients Write the generated parts of the clients anew; it needs npm'

demo: .venv/has-project redis
	@exec $(BIN)/eigenlink demo $(ARGS)

test: .venv/has-project .venv/has-dev redis
	$(BIN)/pytest --numprocesses $(JOBS) --dist worksteal -ra $(ARGS)

trials: .venv/has-project .venv/has-dev .venv/has-lock redis
	$(BIN)/pytest -m trial -s $(ARGS)

lint: .venv/has-project .venv/has-dev
	$(BIN)/ruff check
	$(BIN)/ruff format --check
	$(BIN)/mypy
	$(BIN)/lint-imports

lock: .venv/has-lock
	$(LOCK_PROJECT) -o requirements/runtime.txt
	$(LOCK) -o requirements/build.txt -c requirements/runtime.txt --group build
	$(LOCK_PROJECT) -o requirements/dev.txt -c requirements/runtime.txt -c requirements/build.txt \
		--extra dev
	$(LOCK_PROJECT) -o requirements/ci.txt -c requirements/dev.txt --extra peers --group ci
	$(LOCK) -o requirements/lock.txt --group lock

clients: .venv/has-project .venv/has-dev
	npm ci --prefix clients --ignore-scripts --no-audit --no-fund
	$(BIN)/python clients/generate.py

redis: | $(BIN)/pip
	@$(BIN)/python scripts/get_redis.py

$(BIN)/pip: .python-version
	@$(or $(PYTHON),false) -c 'import sys; sys.exit(sys.version_info < (3, 14))' || \
		{ echo 'Eigenlink needs Python 3.14 or later: install it, or give PYTHON=its path'; exit 1; }
	$(PYTHON) -m venv --clear .venv

.venv/has-project: pyproject.toml .venv/has-runtime .venv/has-build
	@$(INSTALL) --no-build-isolation --editable .
	@touch $@

.PRECIOUS: .venv/has-%
.venv/has-%: requirements/%.txt $(BIN)/pip
	@echo 'Installing $< into .venv'
	@$(INSTALL) --require-hashes --requirement $<
	@touch $@
