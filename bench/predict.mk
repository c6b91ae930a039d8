# `make bench-predict PARTS="hand smpi" RUNS=3` picks among hand, openmpi, smpi and cost.
.PHONY: bench-predict
bench-predict: all
	@tools/install-packages peers simgrid
	+@bench/predict/accuracy $(BUILD)/bin $(if $(RUNS),--runs $(RUNS)) $(PARTS)
