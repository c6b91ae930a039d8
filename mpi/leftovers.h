/* What a program leaves behind when it ends MPI, or exits without doing so. */
#pragma once

/* On every PE, once all have met in MPI_Finalize: unmatched messages and receives, and leaks. */
void report_mpi_leftovers(void);
/* Before a session begins. */
void put_off_mpi_leftovers(void);

/* On a PE that exits, after its exit handlers. */
void check_mpi_exit(int status);
