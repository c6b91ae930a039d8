LIBRARY_SOURCES += $(wildcard $(addprefix process/,dlopen/*.c image/*.c io/*.c join/*.c kernel/*.c libc/*.c signals/*.c))

# What a program links to become a job: -loshmem, which names the start-up archive and the library.
# The archive goes into users' programs, so it is never built with our sanitizer.

START_OBJECTS := $(call objects,$(wildcard process/start/*.c))
PRODUCTS += $(BUILD)/lib/libshmemu_start.a $(BUILD)/lib/liboshmem.so

$(START_OBJECTS): SANITIZER :=

$(BUILD)/lib/libshmemu_start.a: $(START_OBJECTS)
	@mkdir -p $(@D)
	@rm -f $@
	@$(AR) rcs $@ $^

$(BUILD)/lib/liboshmem.so: process/build.mk
	@mkdir -p $(@D)
	@echo 'EXTERN(shmemu_start_anchor) INPUT(-lshmemu_start -lshmemu)' > $@
