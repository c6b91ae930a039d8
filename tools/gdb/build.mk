PRODUCTS += $(BUILD)/lib/shmemu/shmemu-gdb.py

$(BUILD)/lib/shmemu/shmemu-gdb.py: tools/gdb/shmemu-gdb.py
	@install -D -m 644 $< $@
