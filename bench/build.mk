# `make bench SUITES=shmem RUNS=1` picks among the suites of targets.tsv, and runs each once.
.PHONY: bench
bench: all $(if $(filter python,$(or $(SUITES),python)),$(abspath $(BUILD))/conda/bin/python)
	@tools/install-packages peers simgrid
	+@python3 -B bench/compare.py $(BUILD)/bin $(if $(RUNS),--runs $(RUNS)) $(SUITES)

.PHONY: bench-footprint bench-scaling
bench-footprint: all
	@tools/install-packages test
	+@bench/footprint $(BUILD)/bin

bench-scaling: all
	@tools/install-packages plot
	+@bench/scaling $(BUILD)/bin $(BUILD)/scaling.svg

include $(filter-out bench/build.mk,$(wildcard bench/*.mk))
