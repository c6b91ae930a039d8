# Libraries that stand in for those of MPICH and of the standard ABI. See interface.h.

LIBRARY_SOURCES += $(wildcard bindings/mpich/*.c) $(GENERATED)/mpich_forms.c \
                   $(GENERATED)/mpich_fortran.c

ABI := $(BUILD)/lib/shmemu/abi
ABI_JUMPS := $(ABI)/libshmemu_mpich.so.0
# Debian's name, and then that of conda-forge and of MPICH itself.
ABI_C := $(ABI)/libmpich.so.12 $(ABI)/libmpi.so.12
ABI_FORTRAN := $(ABI)/libmpichfort.so.12 $(ABI)/libmpifort.so.12
ABI_STANDARD := $(ABI)/libmpi_abi.so.1 $(ABI)/libmpi_abi.so.0
PRODUCTS += $(ABI_JUMPS) $(ABI_C) $(ABI_FORTRAN) $(ABI_STANDARD)

$(GENERATED)/mpich_jumps.S $(GENERATED)/mpich_fortran.c: $(GENERATED)/mpich_forms.c ;
$(GENERATED)/mpich_forms.c: $(ROUTINE_LIST) | $(AFTER_DEPS)
	@echo "  GEN $@"
	@$(GENERATE) mpich $(GENERATED)

# These only pass arguments on, and would take three times as long to compile at -O2 -g.
$(call objects,$(GENERATED)/mpich_forms.c): private override CFLAGS += -O1 -g0
$(call objects,$(GENERATED)/mpich_fortran.c): private override CFLAGS += -Og -g0

# Without separate code, a library has two mappings on each PE and not four.
define link_stand_in
@mkdir -p $(@D)
@echo "  LD  $@"
@$(LINK) -I. -shared -Wl,-soname,$(@F) -Wl,-z,nodelete,-z,now,-z,noseparate-code \
    -Wl,-rpath,'$$ORIGIN:$$ORIGIN/../..' -Wl,--no-as-needed $(filter-out %.inc,$^) -o $@
endef

$(ABI_JUMPS): $(GENERATED)/mpich_jumps.S bindings/mpich/libraries/jump.inc $(BUILD)/lib/$(SONAME)
	$(link_stand_in)

$(ABI_C): $(call objects,bindings/mpich/libraries/mpi.c) $(ABI_JUMPS) $(BUILD)/lib/$(SONAME)
	$(link_stand_in)

$(ABI_FORTRAN): $(ABI)/%fort.so.12: $(call objects,bindings/mpich/libraries/fortran.c) \
                $(ABI)/%.so.12 $(ABI_JUMPS) $(BUILD)/lib/$(SONAME)
	$(link_stand_in)

# The runtime has that interface already.
$(ABI_STANDARD): $(BUILD)/lib/$(SONAME)
	$(link_stand_in)
