# The phases come after the archive on the link line, so it is named once more.
$(BUILD)/tests/stress/mix_test: $(call objects,tests/stress/job.c $(wildcard tests/stress/*_phases.c))
$(BUILD)/tests/stress/mix_test: TEST_LIBRARIES = $(BUILD)/tests/internals.a
