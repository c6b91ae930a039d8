GDB_SCRIPTS := $(patsubst tools/gdb/%,$(BUILD)/lib/shmemu/%,$(wildcard tools/gdb/*.py))
PRODUCTS += $(GDB_SCRIPTS)

$(GDB_SCRIPTS): $(BUILD)/lib/shmemu/%: tools/gdb/%
	@install -D -m 644 $< $@
