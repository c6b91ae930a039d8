LIBRARY_SOURCES += $(wildcard mpi/*/*.c) $(GENERATED)/mpi_large_forms.c

# Each routine's forms come from the list in mpi/routines.
$(GENERATED)/mpi_large_forms.c: $(GENERATED)/mpi_bodies.h ;
$(GENERATED)/mpi_bodies.h: $(ROUTINE_LIST) include/mpi.h | $(AFTER_DEPS)
	@echo "  GEN $@"
	@$(GENERATE) c $(GENERATED)

.PHONY: mpi-header
headers: mpi-header
mpi-header:
	@$(GENERATE) header
