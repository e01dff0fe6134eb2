PYTHON ?= python3
BIN := .venv/bin
INSTALLED := .venv/.installed

.PHONY: book test lint gpu-report

book: $(INSTALLED)
	$(BIN)/signrelu book

test: $(INSTALLED)
	$(BIN)/pytest --numprocesses auto --maxprocesses 4 --dist loadfile $(TESTS)

lint: $(INSTALLED)
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

gpu-report: $(INSTALLED)
	$(BIN)/python -c "import sys, torch; sys.exit(None if torch.cuda.is_available() else 'No GPU.')"
	$(BIN)/pytest tests/training/test_cuda.py tests/nn/test_gpu_kernels.py > gpu-report.txt
	$(BIN)/signrelu bench --device cuda --only step,activation --rounds 3 >> gpu-report.txt

$(INSTALLED): pyproject.toml
	test -x $(BIN)/python || $(PYTHON) -m venv .venv
	$(BIN)/pip install --quiet --editable ".[dev]"
	touch $@
