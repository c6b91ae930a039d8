# `make bench SUITES=shmem RUNS=3` picks among shmem, mpi and programs, and takes medians.
.PHONY: bench
bench: all
	@tools/install-packages peers
	+@bench/compare $(BUILD)/bin --runs $(or $(RUNS),1) $(SUITES)

include $(filter-out bench/build.mk,$(wildcard bench/*.mk))
