PYTHON ?= python3
CORES ?= 2
BIN := .venv/bin
READY := .venv/.ready
WANTED := $(shell cat .python-version)
CHECK_PYTHON := import sys; found = "%d.%d" % sys.version_info[:2]; \
	sys.exit(found != "$(WANTED)" and "robust-qa needs Python $(WANTED), not " + found + ". Try: make PYTHON=python$(WANTED)" or 0)

.PHONY: demo test test-models test-kills test-slurm test-gpu benchmark benchmark-stages lock

demo: $(READY)
	$(BIN)/snakemake -d examples/sample results/test/dat_aug.json results/report.html --cores $(CORES) --quiet all
	@$(BIN)/python -m qa.pipeline.summary examples/sample/results/test/baseline.json examples/sample/results/test/dat_aug.json
	@echo "The report: examples/sample/results/report.html"

test: $(READY)
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/snakefmt --check Snakefile workflow/rules
	$(BIN)/mypy
	$(BIN)/pytest --numprocesses $(CORES) --dist loadfile

# Real encoders and tokenizers: downloads about 4 GB.
test-models: $(READY)
	$(BIN)/pytest -m slow tests/slow/test_real_models.py

# Twenty SIGKILLs of the sample's training.
test-kills: $(READY)
	$(BIN)/pytest -m slow tests/slow/test_kills.py

# Needs root, and Debian's slurm-wlm and munge.
test-slurm: $(READY)
	tests/slow/with-slurm.sh $(BIN)/pytest -m slow tests/slow/test_slurm.py

# Every system on CUDA, with random weights and no network. Fails where there is no GPU.
test-gpu: $(READY)
	$(BIN)/pytest -m gpu tests/gpu

benchmark: $(READY)
	$(BIN)/pip install --quiet --requirement benchmarks/requirements.txt --constraint envs/requirements.txt
	$(BIN)/python benchmarks/run.py $(DATA) --cores $(CORES) $(OPTIONS)

benchmark-stages: $(READY)
	$(BIN)/python benchmarks/stages.py $(DATA) --cores $(CORES) $(OPTIONS)

# Rewrite the locked versions from a new environment.
lock:
	$(PYTHON) -m venv --clear .lock
	.lock/bin/pip install --quiet ".[dev]"
	.lock/bin/pip freeze --exclude robust-qa | sed 's/+cpu$$//' | grep -viE '^(nvidia|triton|cuda)' > envs/requirements.txt
	rm -r .lock

$(READY): pyproject.toml envs/requirements.txt
	@$(PYTHON) -c '$(CHECK_PYTHON)'
	@$(BIN)/python -c '$(CHECK_PYTHON)' 2>/dev/null || $(PYTHON) -m venv --clear .venv
	@echo "Installing into .venv. With torch, this takes a few minutes."
	@$(BIN)/pip install --quiet --requirement envs/requirements.txt
	@$(BIN)/pip install --quiet --no-deps --editable .
	@touch $@
