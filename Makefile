# Each target builds the environment it needs under .venv/, from Python alone.
PYTHON ?= $(shell command -v python$$(cat .python-version) || echo python3)
# Modules are compiled when first imported, and kept: tests and benchmarks start Python many times.
unexport PYTHONDONTWRITEBYTECODE

.PHONY: demo test test-lowest lint docs coverage bench bench-monitoring clean

demo: .venv/demo/ready
	.venv/demo/bin/rankcut demo

# Each core already runs tests, so idle threads must not spin. OMP_NUM_THREADS would stop our own.
QUIET_THREADS = OMP_WAIT_POLICY=passive OPENBLAS_NUM_THREADS=1

test: .venv/dev/ready
	$(QUIET_THREADS) .venv/dev/bin/pytest -n auto --dist loadfile $(ARGS)

lint: .venv/dev/ready
	.venv/dev/bin/ruff check .
	.venv/dev/bin/ruff format --check .
	.venv/dev/bin/mypy
	.venv/dev/bin/lint-imports

docs: .venv/dev/ready
	NO_MKDOCS_2_WARNING=1 .venv/dev/bin/mkdocs build --strict --quiet

coverage: .venv/demo/ready
	.venv/demo/bin/python -m studies $(ARGS)

bench: .venv/bench/ready
	.venv/bench/bin/python -m benchmarks $(ARGS)

bench-monitoring: .venv/monitoring/ready
	.venv/monitoring/bin/python -m benchmarks monitoring

# That guide prints slices of a model which older scikit-learn fits differently.
test-lowest: .venv/lowest/ready
	$(QUIET_THREADS) .venv/lowest/bin/pytest -n auto --dist loadfile -k 'not development.md' $(ARGS)

clean:
	rm -rf .venv site rankcut-demo

INSTALL_demo = -e .
INSTALL_dev = -e '.[spark,trees]' --group test --group lint --group docs
INSTALL_bench = -e '.[spark,trees]' --group bench
INSTALL_monitoring = -e . --group bench-monitoring
INSTALL_lowest = -e '.[spark,trees]' --group test --resolution lowest-direct

# uv is quicker than pip, and installs the peers that claim to need an older Python but do not.
.venv/%/ready: pyproject.toml
	$(PYTHON) -m venv --clear $(@D)
	$(@D)/bin/python -m pip install --quiet uv
	$(@D)/bin/uv pip install --quiet --python $(@D) $(INSTALL_$*)
	touch $@
