# Each tests/**/NAME_test.c is a cmocka program. `make test` runs them all, `make test-core/heap`
# runs one, and `make test ONLY=shmem/` those whose name begins so.

TEST_NAMES := $(patsubst tests/%_test.c,%,$(sort $(shell find tests -name '*_test.c')))
TEST_SUPPORT := $(call objects,$(wildcard tests/support/*.c))

# Tests link the objects themselves, to reach what the library hides.
$(BUILD)/tests/internals.a: $(LIBRARY_OBJECTS) $(TEST_SUPPORT)
	@mkdir -p $(@D)
	@rm -f $@
	@$(AR) rcsT $@ $^

# The run path is the old kind, which a sanitizer's dlopen also follows to the plugins.
$(BUILD)/tests/%_test: $(BUILD)/obj/tests/%_test.o $(BUILD)/tests/internals.a
	@mkdir -p $(@D)
	@$(LINK) $^ -Wl,-rpath,$(abspath $(BUILD)/lib),--disable-new-dtags \
	    -lcmocka -lm $(TEST_LIBRARIES) -o $@

TEST_RUNS := $(addprefix test-,$(TEST_NAMES))

.PHONY: test $(TEST_RUNS)
test: $(filter $(patsubst %,test-%%,$(ONLY)) $(if $(ONLY),,%),$(TEST_RUNS))

$(TEST_RUNS): test-%: $(BUILD)/tests/%_test $(PRODUCTS)
	@env -u MAKEFLAGS -u MAKELEVEL PATH="$(abspath $(BUILD)/bin):$$PATH" \
	    BUILD="$(abspath $(BUILD))" $< 2>&1
