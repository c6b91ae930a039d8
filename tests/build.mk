# Each tests/**/NAME_test.c is a cmocka program. `make test` runs them all, `make test-core/heap/heap`
# runs one, and `make test ONLY=shmem/` those whose name begins so.

TEST_SOURCES := $(sort $(shell find tests -name '*_test.c'))
TEST_SUPPORT := $(call objects,$(wildcard tests/support/*.c))
TESTED_PRODUCTS = $(PRODUCTS)

# A sanitized library cannot be loaded into the programs that the wrappers build. So the harness
# skips each case that runs a command, and a test program with no other kind is not built.
ifdef SANITIZE
RUNS_COMMANDS := \b(run|run_cleanly|build)\(
RUNS_IN_PROCESS := _pes|/(ranks|jobs)\.h|"core/
TEST_SOURCES := $(sort $(shell grep -LE '$(RUNS_COMMANDS)' $(TEST_SOURCES); \
                               grep -lE '$(RUNS_IN_PROCESS)' $(TEST_SOURCES)))
TESTED_PRODUCTS = $(filter %.so,$(PRODUCTS))
export SKIPPED_COMMANDS := .
$(BUILD)/obj/tests/%.o: FILE_FLAGS += -DSANITIZED
# Tests that expect a race to be found run racy programs, and flags that are set with a put.
RACY_LOGS := $(patsubst tests/%_test.c,$(BUILD)/tests/%.log,$(sort \
                 $(filter tests/check/race/%,$(TEST_SOURCES)) \
                 $(shell grep -lE '["[]race[]"]|races with' $(TEST_SOURCES))))
$(RACY_LOGS): export RACES_ON_PURPOSE := 1
$(RACY_LOGS): export TSAN_OPTIONS := suppressions=tests/support/races_on_purpose.supp
# It looks up its own variables.
$(call objects,tests/core/symbols/symbols_test.c): override CFLAGS += -g
endif

# The longest start first, so that none is left to run alone at the end.
LONG_TESTS := $(patsubst %,tests/%_test.c,schedule/explore samples/pages tools/build_systems \
                  trace/details trace/page tools/install process/kernel/tables stress/mix)
TEST_NAMES := $(patsubst tests/%_test.c,%,$(filter $(TEST_SOURCES),$(LONG_TESTS)) \
                                          $(filter-out $(LONG_TESTS),$(TEST_SOURCES)))
TEST_RUNS := $(addprefix test-,$(TEST_NAMES))
test_logs = $(patsubst %,$(BUILD)/tests/%.log,$(1))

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

.PHONY: test $(TEST_RUNS) $(call test_logs,$(TEST_NAMES)) test-asan test-tsan test-ubsan

$(call test_logs,$(TEST_NAMES)): %.log: %_test $(TESTED_PRODUCTS)
	@env -u MAKEFLAGS -u MAKELEVEL PATH="$(abspath $(BUILD)/bin):$$PATH" \
	    BUILD="$(abspath $(BUILD))" tests/support/run-program $@ $(TEST_RUNNER) $<

test: $(call test_logs,$(filter $(addsuffix %,$(ONLY)) $(if $(ONLY),,%),$(TEST_NAMES)))
$(TEST_RUNS): test-%: $(call test_logs,%)
test $(TEST_RUNS):
	@tests/support/total $^

# Compiling takes longer than these tests run, so nothing is optimized.
SUBMAKE = env -u MAKEFLAGS $(MAKE) --no-print-directory $(if $(ONLY),ONLY="$(ONLY)")
CLANG ?= clang
SANITIZED_TEST = test CC="$(CLANG)" CFLAGS='-O0 -gline-tables-only' CPPFLAGS=-Werror

test-asan:
	+@$(SUBMAKE) $(SANITIZED_TEST) BUILD=$(BUILD)/asan SANITIZE=address,undefined

test-tsan:
	+@$(SUBMAKE) $(SANITIZED_TEST) BUILD=$(BUILD)/tsan SANITIZE=thread

# What runs only in whole programs. A trap needs no run-time library, so those load it as it is.
ifdef TRAPS
$(addprefix $(BUILD)/obj/,process/%.o core/launch/%.o tools/launcher/%.o): \
    FILE_FLAGS += -fsanitize=undefined -fsanitize-undefined-trap-on-error
endif

test-ubsan:
	+@$(SUBMAKE) test BUILD=$(BUILD)/ubsan TRAPS=1 \
	    $(if $(ONLY),,ONLY='process/ tools/launcher tools/ranks tools/sections')
