.PHONY: bench-explore
bench-explore: all
	@PATH="$(abspath $(BUILD)/bin):$$PATH" bench/explore
