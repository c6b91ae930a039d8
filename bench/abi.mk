.PHONY: bench-abi
bench-abi: all
	@tools/install-packages peers
	@mkdir -p $(BUILD)/abi
	@$(BUILD)/bin/mpicc -O2 bench/abi.c -o $(BUILD)/abi/native
	@mpicc.mpich -O2 -Wno-stringop-overflow bench/abi.c -o $(BUILD)/abi/translated
	+@python3 -B bench/abi.py $(BUILD)/bin/mpiexec $(BUILD)/abi/native $(BUILD)/abi/translated \
	    $(if $(RUNS),--runs $(RUNS))
