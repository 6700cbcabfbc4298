# Every target creates .venv when it is needed. docs/building.md gives the commands without make.
PYTHON ?= python3
VENV ?= .venv
PORT ?= 8000
RUN := $(VENV)/bin/python -m
READY := $(VENV)/installed
IS_RECENT := -c 'import sys; sys.exit(sys.version_info < (3, 14))' 2>/dev/null
ONE_THREAD := OPENBLAS_NUM_THREADS=1 OMP_NUM_THREADS=1 VECLIB_MAXIMUM_THREADS=1
PYTEST := $(ONE_THREAD) $(RUN) pytest -q -n auto
AND_ONLY := $(if $(ONLY), and ($(ONLY)))
# These never use the built book, and importing their frameworks takes half a minute.
NO_SITE := tests/test_*.py tests/datasets tests/diagnosis tests/experiments tests/widths
LOCK := $(RUN) uv pip compile pyproject.toml --extra book --extra test --universal \
	--python-version 3.14 --no-emit-package pip --no-header --no-annotate
# Without `make frameworks`, mypy cannot see the types of PyTorch and JAX.
NO_FRAMEWORKS := --ignore-missing-imports --allow-subclassing-any --allow-untyped-decorators \
	--no-warn-return-any --no-warn-unused-ignores

.PHONY: book html pdf lab test lint bench frameworks lock clean

book: $(READY)
	@$(RUN) booksite book --port $(PORT) $(if $(CHAPTER),--chapter $(CHAPTER))

html pdf: $(READY)
	@$(RUN) booksite $@ $(if $(CHAPTER),--chapter $(CHAPTER))

lab: $(READY)
	@$(RUN) booksite lab $(if $(CHAPTER),--chapter $(CHAPTER)) $(if $(filter 0,$(shell id -u)),--allow-root)

test: lint
	$(PYTEST) -m "not site$(AND_ONLY)"
	$(RUN) booksite html
	BOOK_SITE=_build/html $(PYTEST) -m "site$(AND_ONLY)" $(NO_SITE:%=--ignore-glob="%")

lint: $(READY)
	$(RUN) ruff check
	$(RUN) ruff format --check
	$(RUN) booksite lint
	$(RUN) mypy $(if $(wildcard $(VENV)/lib/*/site-packages/torch),,$(NO_FRAMEWORKS))

bench: frameworks
	$(RUN) benchmarks

frameworks: $(READY)
	$(RUN) pip install --quiet -r requirements-frameworks.txt
	@$(RUN) pip show --quiet keras 2>/dev/null || echo "Keras needs Python 3.14, so its tests will be skipped."

# One resolution for both files, so that the frameworks never move a pin of the book's.
lock: $(READY)
	$(RUN) pip install --quiet uv
	$(LOCK) --extra frameworks > $(VENV)/all.txt
	$(LOCK) --constraints $(VENV)/all.txt > $(VENV)/book.txt
	{ echo '# Pinned by `make lock`. pyproject.toml says why some pins are behind.'; \
		echo '-e .'; echo pip; cat $(VENV)/book.txt; } > requirements.txt
	{ head -n 1 requirements.txt; echo '-r requirements.txt'; \
		grep -vxFf $(VENV)/book.txt $(VENV)/all.txt; } > requirements-frameworks.txt

clean:
	rm -rf _build

$(READY): requirements.txt $(VENV)/bin/pip
	@echo "Installing the book's packages into $(VENV). This happens once and takes a few minutes."
	$(RUN) pip install --disable-pip-version-check -r requirements.txt
	touch $@

$(VENV)/bin/pip: $(shell $(VENV)/bin/python $(IS_RECENT) || echo outdated)
	@$(PYTHON) $(IS_RECENT) || { echo "Python 3.14 or newer is needed: try make PYTHON=python3.15"; exit 1; }
	$(PYTHON) -m venv $(if $(wildcard $(VENV)/pyvenv.cfg),--clear) $(VENV)

.PHONY: outdated
