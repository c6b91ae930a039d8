/* Buffers that come with a descriptor: all of mpi_f08's, and in the mpi module those that
 * outlast the call. A section such as a(1:n:2) stands for its elements, side by side. */
#pragma once

#include "bindings/fortran/binding.h"
#include "mpi/state.h"

enum { MOST_DIMENSIONS = 15 };

/* gfortran's own, as it has been since gcc 8; or for a BIND(C) routine, ISO_Fortran_binding.h's. */
union descriptor {
    char *base;
    struct {
        char *base;
        ptrdiff_t offset;
        size_t element_size;
        int version;
        signed char rank, type;
        short attribute;
        ptrdiff_t span; /* the bytes in which strides count */
        struct {
            ptrdiff_t stride, lower, upper;
        } dimensions[MOST_DIMENSIONS];
    } own;
    struct {
        char *base;
        size_t element_size;
        int version;
        signed char rank, attribute;
        short type;
        struct {
            ptrdiff_t lower, length, stride;
        } dimensions[MOST_DIMENSIONS];
    } standard;
};

/* The bytes in the elements of a section that has gaps; otherwise 0. */
size_t size_of_section(const union descriptor *section);

/* The argument whose handler takes a routine's errors. With none, its kind is OBJECT_INTERNAL. */
struct error_taker {
    enum object_kind kind;
    void *handle;
};

/* Each returns the address for C. */

/* Replaces the count and the datatype with ones that take the same data from the section itself. */
void *section_as_buffer(struct binding *binding, const union descriptor *section, MPI_Count *count,
                        MPI_Datatype *datatype, struct error_taker taker);

/* For a routine whose counts and datatypes must stay as they are: it works on a copy. */
void *section_as_data(struct binding *binding, const union descriptor *section, bool is_written);

/* For memory with a size in bytes, which can have no gaps. */
void *section_as_memory(struct binding *binding, const union descriptor *section,
                        struct error_taker taker);
