# Builds the course with whichever compiler wrappers you name:
#
#     make                                 the oshcc and mpicc on PATH
#     make shmem OSHCC=/opt/sos/bin/oshcc  another OpenSHMEM
#     make shmem-1.4 OSHCC=/usr/bin/oshcc  one without signals and teams, such as Open MPI 4
#     make mpi MPICC=mpicc.mpich           another MPI

OSHCC ?= oshcc
MPICC ?= mpicc
CFLAGS ?= -O2 -g -Wall
OUT ?= bin

programs = $(patsubst %.c,$(OUT)/%,$(wildcard $(1)))
SHMEM := $(call programs,0*.c)
MPI := $(call programs,*_mpi_*.c)
HYBRID := $(call programs,*_hybrid.c)

.PHONY: all shmem shmem-1.4 mpi hybrid clean
all: shmem mpi hybrid
shmem: $(SHMEM)
shmem-1.4: $(filter-out %_signals %_teams,$(SHMEM))
mpi: $(MPI)
hybrid: $(HYBRID)

$(SHMEM) $(HYBRID): WRAPPER = $(OSHCC)
$(MPI): WRAPPER = $(MPICC)

$(OUT)/%: %.c
	@mkdir -p $(@D)
	$(WRAPPER) $(CFLAGS) $< -o $@

clean:
	rm -f $(SHMEM) $(MPI) $(HYBRID)
