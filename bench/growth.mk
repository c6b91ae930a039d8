# `make bench-growth WORKLOADS="teams contexts"` picks among the rows.
GROWTH := $(BUILD)/growth

$(GROWTH)/measure: bench/growth/measure.c
	@mkdir -p $(@D)
	@$(CC) -O2 $(WARNINGS) $< -lm -o $@

$(GROWTH)/workloads: $(filter-out %/measure.c,$(wildcard bench/growth/*.[ch])) | all
	@mkdir -p $(@D)
	@$(BUILD)/bin/oshcc -O1 $(WARNINGS) $(filter %.c,$^) -o $@

.PHONY: bench-growth
bench-growth: all $(GROWTH)/measure $(GROWTH)/workloads
	+@$(BUILD)/bin/oshrun -np 1 $(GROWTH)/workloads > $(GROWTH)/list
	+@$(GROWTH)/measure $(BUILD)/bin/oshrun $(GROWTH)/workloads $(GROWTH)/trace.json $(WORKLOADS) \
	    < $(GROWTH)/list
