# The reader of debug information, which the library loads on first need (core/system/plugin.h).
# The demangler is linked in, since loading libstdc++ for it takes a millisecond.

PRODUCTS += $(BUILD)/lib/shmemu/explain.so

$(BUILD)/lib/shmemu/explain.so: $(call objects,$(wildcard explain/*.c) core/memory.c)
	@mkdir -p $(@D)
	@echo "  LD  $@"
	@$(LINK) -shared $^ -ldw -lelf -l:libsupc++.a -Wl,--exclude-libs,ALL -o $@
