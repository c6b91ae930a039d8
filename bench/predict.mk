# `make bench-predict PARTS="hand smpi" RUNS=3` picks among hand, openmpi and smpi.
.PHONY: bench-predict
bench-predict: all
	@tools/install-packages peers simgrid
	+@bench/predict/accuracy.py $(BUILD)/bin $(if $(RUNS),--runs $(RUNS)) $(PARTS)
