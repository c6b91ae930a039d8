# The detector is part of the library. Its hooks are an archive that `oshcc --check` links into the
# user's program, together with a file of the linker flags that put them in the way of its calls.

LIBRARY_SOURCES += $(wildcard check/race/*.c check/race/files/*.c check/race/order/*.c check/race/memory/*.c)

HOOK_OBJECTS := $(call objects,$(wildcard check/race/hooks/*.c))
PRODUCTS += $(addprefix $(BUILD)/lib/,libshmemu_check.a shmemu/check.flags shmemu/check.specs)

$(HOOK_OBJECTS): SANITIZER :=
$(HOOK_OBJECTS): FILE_FLAGS := -fno-plt -fno-builtin -fexceptions

$(BUILD)/lib/libshmemu_check.a: $(HOOK_OBJECTS)
	@mkdir -p $(@D)
	@rm -f $@
	@$(AR) rcs $@ $^

$(BUILD)/lib/shmemu/check.flags: $(BUILD)/lib/libshmemu_check.a
	@mkdir -p $(@D)
	@nm $< | sed -n 's/.* T __wrap_/-Wl,--wrap=/p' > $@

$(BUILD)/lib/shmemu/check.specs: check/race/hooks/gcc.specs
	@install -D -m 644 $< $@
