# `make bench-check PES="2 8" RUNS=3` holds what the race detector costs against its targets.
.PHONY: bench-check
bench-check: all
	@tools/install-packages cost
	+@bench/race_cost $(BUILD)/bin $(or $(RUNS),3) $(or $(PES),2 8 64 256)
