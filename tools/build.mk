# The launcher and the compiler wrappers. They run outside any job, so they take from core/ only
# what needs none.

TOOL_OBJECTS := $(call objects,tools/tool.c tools/words.c tools/children.c \
                               core/memory.c core/options/shell_words.c core/system/text_file.c)
LAUNCHER_OBJECTS := $(call objects,$(wildcard tools/launcher/*.c tools/launcher/ranks/*.c) \
                                   $(addprefix core/options/,option_table.c option_values.c suppressions.c units.c) \
                                   $(wildcard core/output/*.c core/launch/*.c) core/system/os_signals.c)
WRAPPER_OBJECTS := $(call objects,$(filter-out tools/wrapper/osh% %/mpifort.c,$(wildcard tools/wrapper/*.c)))
TOOLS := $(addprefix $(BUILD)/bin/,oshcc oshc++ shmemu-fortran oshrun)

$(BUILD)/bin/oshrun: $(LAUNCHER_OBJECTS)
$(BUILD)/bin/oshcc $(BUILD)/bin/oshc++: $(BUILD)/bin/%: $(BUILD)/obj/tools/wrapper/%.o $(WRAPPER_OBJECTS)
$(BUILD)/bin/shmemu-fortran: $(call objects,tools/wrapper/mpifort.c) $(WRAPPER_OBJECTS)
$(TOOLS): $(TOOL_OBJECTS)
	@mkdir -p $(@D)
	@echo "  LD  $@"
	@$(LINK) $^ -o $@

# Other names are symbolic links. The MPI ones stand in bin/ only in the build; an installation has
# them in a folder of their own, where they cannot shadow a real MPI.
MPI_NAMES := mpicc mpicxx mpic++ mpiCC mpifort mpif90 mpif77 mpiexec mpirun
SHMEM_ALIASES := $(addprefix $(BUILD)/bin/,oshCC oshcxx)
MPI_ALIASES := $(addprefix $(BUILD)/lib/shmemu/bin/,$(MPI_NAMES))
BUILD_ONLY_PRODUCTS := $(addprefix $(BUILD)/bin/,$(MPI_NAMES))
tool_named = $(strip $(if $(filter mpicc,$(1)),oshcc,$(if $(filter mpiexec mpirun,$(1)),oshrun, \
                     $(if $(filter mpif%,$(1)),shmemu-fortran,oshc++))))

$(SHMEM_ALIASES) $(BUILD_ONLY_PRODUCTS): | $(TOOLS)
	@ln -sf $(call tool_named,$(@F)) $@

$(MPI_ALIASES): | $(TOOLS)
	@mkdir -p $(@D)
	@ln -sf ../../../bin/$(call tool_named,$(@F)) $@

$(BUILD)/include/shmemu/mpi.h: include/mpi.h
	@install -D -m 644 $< $@

PRODUCTS += $(TOOLS) $(SHMEM_ALIASES) $(MPI_ALIASES) $(BUILD_ONLY_PRODUCTS) \
            $(patsubst include/%,$(BUILD)/include/shmemu/%,$(wildcard include/mpi.h))
