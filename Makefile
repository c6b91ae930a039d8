# Everything is built under $(BUILD), laid out as an installation: bin, include and lib.
# A folder with rules of its own keeps them in its build.mk.

BUILD ?= build
VERSION := $(shell sed -n 's/^.define SHMEMU_VERSION "\(.*\)"/\1/p' shmemu.h)
SONAME := libshmemu.so.0

# What tools/routines makes from the list of MPI's routines.
GENERATED := $(BUILD)/obj/generated
GENERATE := python3 -B tools/routines/generate.py
ROUTINE_LIST := $(wildcard mpi/routines/*.list tools/routines/*.py)

# Many tests wait, for a timeout or for a verdict of deadlock, so two more of them keep the cores busy.
JOBS ?= $(shell echo $$(($$(nproc) + $(if $(filter test,$(MAKECMDGOALS)),2,0))))
MAKEFLAGS += --jobs=$(JOBS) --output-sync=target --no-builtin-rules --no-print-directory
.DEFAULT_GOAL := all
.DELETE_ON_ERROR:
.SECONDARY:
ifneq ($(filter clean,$(MAKECMDGOALS)),)
.NOTPARALLEL:
endif

CFLAGS ?= -O2 -g
WARNINGS := -Wall -Wextra -Wconversion -Wshadow -Wstrict-prototypes -Wmissing-prototypes
LANGUAGE := -std=c11 -D_GNU_SOURCE -I. -Iinclude -I$(GENERATED) -include core/out_of_memory.h
SANITIZER := $(if $(SANITIZE),-fsanitize=$(SANITIZE) -fno-sanitize-recover=all)
COMPILE = $(CC) $(LANGUAGE) $(WARNINGS) $(SANITIZER) -pthread -fPIC -fvisibility=hidden \
          $(FILE_FLAGS) $(CPPFLAGS) $(CFLAGS)
LINK = $(CC) $(SANITIZER) -pthread $(CFLAGS) $(LDFLAGS)

objects = $(patsubst %.c,$(BUILD)/obj/%.o,$(1))

# `make deps test` must have the packages before it compiles anything.
AFTER_DEPS := $(filter deps,$(MAKECMDGOALS))

# A build.mk may add to these three.
LIBRARY_SOURCES := $(wildcard *.c core/*.c core/*/*.c process/*.c shmem/*.c mpi/*.c check/*.c trace/*.c trace/critical/*.c)
PUBLIC_HEADERS := $(wildcard include/shmem*.h include/pshmem*.h include/mpp/*.h)
PRODUCTS := $(BUILD)/lib/$(SONAME) $(BUILD)/lib/libshmemu.so $(BUILD)/include/shmemu.h

include $(filter-out tests/build.mk,$(wildcard */build.mk */*/build.mk))

LIBRARY_OBJECTS := $(call objects,$(LIBRARY_SOURCES))
PRODUCTS += $(addprefix $(BUILD)/,$(PUBLIC_HEADERS))

.PHONY: all deps demo clean
all: $(PRODUCTS)

# The tests need a browser and more, which a demo, an installation or a package can do without.
deps:
	@tools/install-packages build $(filter deb,$(MAKECMDGOALS)) \
	    $(if $(filter demo deb install,$(MAKECMDGOALS)),$(filter test,$(MAKECMDGOALS)),test)

demo: all
	$(BUILD)/bin/oshcc -O2 samples/03_columns.c -o $(BUILD)/columns
	$(BUILD)/bin/oshrun -np 4 $(BUILD)/columns

clean:
	rm -rf $(BUILD)

$(BUILD)/obj/%.o: %.c | $(AFTER_DEPS) $(GENERATED)/mpi_bodies.h
	@mkdir -p $(@D)
	@echo "  CC  $<"
	@$(COMPILE) -MMD -MP -c $< -o $@

$(BUILD)/lib/$(SONAME): $(LIBRARY_OBJECTS)
	@mkdir -p $(@D)
	@echo "  LD  $@"
	@$(LINK) -shared -static-libgcc -Wl,-soname,$(SONAME) -Wl,-z,nodelete,-z,now $^ -o $@

$(BUILD)/lib/libshmemu.so: $(BUILD)/lib/$(SONAME)
	@ln -sf $(SONAME) $@

$(BUILD)/include/%.h: include/%.h
	@install -D -m 644 $< $@

$(BUILD)/include/shmemu.h: shmemu.h
	@install -D -m 644 $< $@

include tests/build.mk

-include $(shell find $(BUILD)/obj -name '*.d' 2>/dev/null)
