/* A workload makes n objects of one kind, uses each, and frees them. It runs on two PEs unless it
 * is there to grow the number of PEs. All are valid programs, clean in every mode. */
#pragma once

#include <stdbool.h>
#include <stddef.h>

struct workload {
    const char *name;
    void (*run)(int n);
    int usual_size;
    bool grows_pes; /* n stays at the usual size, and the PEs go from 16 to 160 */
};

/* Each ends with a row that has no name. */
extern const struct workload mpi_object_workloads[], mpi_request_workloads[], shmem_workloads[];

extern int me, pes;

/* Zeroed, and never freed. */
void *array_of(int count, size_t size);

#define ARRAY(type, count) ((type *)array_of(count, sizeof(type)))
