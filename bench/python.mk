# `make bench-python RUNS=21` holds Python jobs against the same under conda-forge's MPICH.
.PHONY: bench-python
bench-python: all $(abspath $(BUILD))/conda/bin/python
	+@python3 -B bench/python_jobs.py $(BUILD)/bin $(BUILD)/conda/bin $(if $(RUNS),--runs $(RUNS))
