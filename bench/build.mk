# `make bench SUITES=shmem RUNS=1` picks among shmem, mpi, files and programs, and runs each once.
.PHONY: bench
bench: all
	@tools/install-packages peers
	+@bench/compare $(BUILD)/bin $(if $(RUNS),--runs $(RUNS)) $(SUITES)

.PHONY: bench-footprint bench-limits bench-scaling
bench-footprint: all
	@tools/install-packages test
	+@bench/footprint $(BUILD)/bin

bench-limits:
	@mkdir -p $(BUILD)
	@$(CC) -O2 -pthread bench/limits.c -o $(BUILD)/limits && $(BUILD)/limits

bench-scaling: all
	@tools/install-packages plot
	+@bench/scaling $(BUILD)/bin $(BUILD)/scaling.svg

include $(filter-out bench/build.mk,$(wildcard bench/*.mk))
