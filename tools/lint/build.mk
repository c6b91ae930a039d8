# `make lint` checks every C, C++ and Python file, tests and samples too, and the layering;
# `make format` mends the layout.
# clang-tidy reports clang's own warnings as well, and `make test-asan` builds with clang -Werror.

LINTED := $(patsubst ./%,%,$(sort $(shell find . -path ./build -prune -o -path ./$(BUILD) -prune -o \
                                               \( -name '*.[ch]' -o -name '*.cpp' \) -print)))
TIDY_RUNS := $(addprefix tidy/,$(filter-out %.h,$(LINTED)))

# Programs are checked as users compile them: in the compiler's default dialect.
PROGRAM_RUNS := $(filter tidy/samples/% tidy/bench/%,$(TIDY_RUNS)) \
                $(foreach run,$(TIDY_RUNS),$(if $(findstring /programs/,$(run)),$(run)))
TIDY_FLAGS = $(LANGUAGE) $(WARNINGS) -fopenmp-simd
$(PROGRAM_RUNS): TIDY_FLAGS = -I. -Iinclude -fopenmp -Wall -Wextra -Wconversion \
    $(patsubst -I%,-isystem %,$(shell pkg-config --cflags-only-I hdf5 python3-embed))

.PHONY: lint format check-format check-layers check-python $(TIDY_RUNS)
lint: check-format check-layers check-python $(TIDY_RUNS)

check-format:
	@clang-format --dry-run --Werror $(LINTED)

format:
	@clang-format -i $(LINTED)

$(TIDY_RUNS): tidy/%: $(GENERATED)/mpi_bodies.h
	@report=$$(clang-tidy --quiet $* -- $(TIDY_FLAGS) 2>&1) || { echo "$$report"; exit 1; }

check-layers:
	@python3 tools/lint/layers.py

BENCH_PYTHON := $(wildcard bench/*.py bench/*/*.py)
check-python:
	@flake8 --max-line-length 100 --extend-ignore E203 $(wildcard tools/*/*.py samples/python/*.py) $(BENCH_PYTHON)
	@mypy --disallow-untyped-defs --ignore-missing-imports --no-error-summary \
	    --cache-dir $(BUILD)/mypy tools/gdb/shmemu_show.py tools/lint/layers.py \
	    $(wildcard samples/python/*.py tools/routines/*.py)
	@MYPYPATH=bench mypy --disallow-untyped-defs --explicit-package-bases --no-error-summary \
	    --cache-dir $(BUILD)/mypy $(BENCH_PYTHON)
