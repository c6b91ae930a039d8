# The fuzzer starts the tools themselves, so a sanitized build needs them too.
$(BUILD)/tests/tools/fuzz.log: $(BUILD)/bin/oshrun $(BUILD)/bin/oshcc

$(BUILD)/tests/tools/findings_test: TEST_LIBRARIES += -ljansson
