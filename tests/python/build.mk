# `make test-python` runs conda-forge's Python, mpi4py and NumPy as they are. It is no part of
# `make test`, since it needs micromamba and a download.

CONDA := $(abspath $(BUILD))/conda

$(CONDA)/bin/python:
	@command -v micromamba >/dev/null || \
	    { echo "This needs micromamba on the PATH, to get Python and mpi4py from conda-forge." >&2; exit 1; }
	@echo "  ENV $(CONDA)"
	@micromamba create --quiet --yes --prefix $(CONDA) --override-channels --channel conda-forge \
	    python mpi4py mpich numpy pytest pip setuptools cffi

# conda-forge has no shmem4py. SHMEM4PY is what pip is to build: that name, or a folder.
$(CONDA)/shmem4py.done: $(CONDA)/bin/python | all
	@echo "  PIP shmem4py"
	@OSHCC="$(abspath $(BUILD))/bin/oshcc" $< -m pip install --quiet --no-cache-dir \
	    --no-build-isolation --root-user-action=ignore "$(SHMEM4PY)"
	@touch $@

$(BUILD)/obj/tests/python/conda_test.o: $(BUILD)/obj/tests/python/conda.o
	@cp $< $@

.PHONY: test-python
test-python: $(BUILD)/tests/python/conda_test $(CONDA)/bin/python all \
             $(if $(SHMEM4PY),$(CONDA)/shmem4py.done)
	@env -u MAKEFLAGS -u MAKELEVEL PATH="$(abspath $(BUILD)/bin):$(CONDA)/bin:$$PATH" \
	    BUILD="$(abspath $(BUILD))" tests/support/run-program $(BUILD)/tests/python/conda.log $<
	@tests/support/total $(BUILD)/tests/python/conda.log
