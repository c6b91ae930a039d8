# `make bench-check PES="2 8" RUNS=3` prints what the race detector costs.
.PHONY: bench-check
bench-check: all
	+@bench/race_cost $(BUILD)/bin $(or $(RUNS),3) $(or $(PES),2 8)
