PYTHON ?= python3
BIN := .venv/bin
# Python compiles what it imports, and that is quickest, unless it has been told not to.
INSTALL ?= $(BIN)/uv pip install --python .venv $(if $(PYTHONDONTWRITEBYTECODE),--compile-bytecode)
PIP_INSTALL := $(BIN)/python -m ensurepip --default-pip >/dev/null && $(BIN)/pip install --disable-pip-version-check
UV := --quiet --constraint requirements-dev.txt uv

.PHONY: run quick test lint prove bench soak pin deploy .env test-installs

run: .venv/runtime
	@$(BIN)/gridproof precompute

# More processes than cores, because the tests spend much of their time waiting for servers.
test: .venv/dev
	$(BIN)/pytest -n 4 --no-loadscope-reorder $(ARGS)

# Before a release: from a wheel and from git, on the pinned, newest and oldest dependencies.
test-installs: .venv/dev
	$(BIN)/pytest -m release $(ARGS)

# The one test that is left out compiles every kernel again, with bounds checks.
quick: .venv/dev
	$(BIN)/pytest -n 2 tests/unit -k "not stay_in_bounds" $(ARGS)

lint: .venv/dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

prove: .venv/dev
	@$(BIN)/python -m proofs

bench: .venv/dev
	@$(BIN)/python -m benchmarks $(ARGS)

soak: .venv/dev
	@$(BIN)/python -m benchmarks.soak $(ARGS)

PIN := $(BIN)/uv pip compile --quiet --universal --no-header --no-annotate --python-version 3.11
pin: .venv/dev
	$(PIN) pyproject.toml -o requirements.txt $(ARGS)
	$(PIN) pyproject.toml --all-extras -c requirements.txt -o requirements-dev.txt $(ARGS)

COMPOSE ?= $(shell docker compose version >/dev/null 2>&1 && echo docker compose || echo docker-compose)
deploy: .env
	$(COMPOSE) up --build --detach
	@echo "gridproof is at http://127.0.0.1:8000. Its tokens are in .env."

# Each secret that .env lacks, or leaves empty, is added. All else in the file stays as it is.
SECRETS := POSTGRES_PASSWORD REDIS_PASSWORD GRIDPROOF_TOKEN GRIDPROOF_READ_TOKEN
.env:
	@touch .env && chmod 600 .env
	@[ -z "$$(tail -c 1 .env)" ] || echo >> .env
	@for name in $(SECRETS); do \
	  grep -Eq "^ *(export +)?$$name(_FILE)? *= *[\"']?[^\"'[:space:]]" .env || \
	  echo "$$name=$$(od -An -N24 -tx1 /dev/urandom | tr -d ' \n')" >> .env; \
	done

# Setting up pip takes longer than all other packages, so Python's own is borrowed if it has one.
$(BIN)/uv:
	@$(PYTHON) -c 'import sys; sys.version_info >= (3, 11) or sys.exit( \
	"gridproof needs Python 3.11 or later. Name one with: make PYTHON=python3.11")'
	$(PYTHON) -m venv --without-pip .venv
	@$(PYTHON) -m pip --python .venv install $(UV) 2>/dev/null || { $(PIP_INSTALL) $(UV); }

# uv is several times as quick, but only pip reads pip's settings, such as a company's mirror.
.venv/runtime: requirements.txt
.venv/dev: requirements-dev.txt
.venv/runtime .venv/dev: PACKAGES = --quiet -r $(filter %.txt,$^) --editable . pip
.venv/runtime .venv/dev: pyproject.toml | $(BIN)/uv
	@echo "Installing the pinned packages into .venv. This happens once."
	@$(INSTALL) $(PACKAGES) || { $(PIP_INSTALL) $(PACKAGES); }
	@$(BIN)/python -m compileall -q gridproof db workers services
	@touch $@
