# Fortran. Its link names are C functions in the library, so only the modules need gfortran.

LIBRARY_SOURCES += $(wildcard bindings/fortran/*.c) $(GENERATED)/fortran_forms.c
FORTRAN_HEADERS := $(BUILD)/include/shmemu
PRODUCTS += $(FORTRAN_HEADERS)/mpif.h $(BUILD)/lib/libshmemu_fortran.a

$(GENERATED)/mpif.h: $(GENERATED)/fortran_forms.c ;
$(GENERATED)/fortran_forms.c: $(ROUTINE_LIST) include/mpi.h | $(AFTER_DEPS)
	@echo "  GEN $@"
	@$(GENERATE) fortran $(GENERATED)

# These only pass arguments on, and would take three times as long to compile at -O2 -g.
$(call objects,$(GENERATED)/fortran_forms.c): private override CFLAGS += -Og -g0

$(FORTRAN_HEADERS)/mpif.h: $(GENERATED)/mpif.h
	@install -D -m 644 $< $@

# `make deps` installs the compiler after this is read. `make FORTRAN=` builds without it.
FORTRAN ?= $(if $(AFTER_DEPS),gfortran,$(shell command -v gfortran))

ifneq ($(FORTRAN),)
PRODUCTS += $(FORTRAN_HEADERS)/mpi.mod $(FORTRAN_HEADERS)/mpi_f08.mod
endif

FORTRAN_OBJECTS := $(patsubst %,$(GENERATED)/%.o,shared mpi mpi_f08)

$(GENERATED)/mpi.o $(GENERATED)/mpi_f08.o: $(GENERATED)/shared.o
$(FORTRAN_OBJECTS): $(GENERATED)/%.o: bindings/fortran/%.F90 bindings/fortran/labels.inc $(GENERATED)/fortran_forms.c
	@echo "  FC  $<"
	@$(FORTRAN) -fPIC -I$(GENERATED) -J$(GENERATED) -c $< -o $@

$(FORTRAN_HEADERS)/%.mod: $(GENERATED)/%.o
	@install -D -m 644 $(GENERATED)/$*.mod $@

# The archive goes into users' programs, so it is never built with our sanitizer. They need the
# modules' object only to use a handle or a status as a class(*) value.
UNPACK_OBJECT := $(call objects,bindings/fortran/linked/unpack.c)
$(UNPACK_OBJECT): SANITIZER :=
$(BUILD)/lib/libshmemu_fortran.a: $(UNPACK_OBJECT) $(if $(FORTRAN),$(GENERATED)/shared.o)
	@mkdir -p $(@D)
	@rm -f $@
	@$(AR) rcs $@ $^
