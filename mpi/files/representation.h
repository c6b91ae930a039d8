/* Data representations: how a file holds each basic type. */
#pragma once

#include "mpi/datatypes/data.h"

struct representation {
    char name[MPI_MAX_DATAREP_STRING];
    /* The rest are those of a program's own. Conversions are by whether they go to the file. */
    MPI_Datarep_extent_function *extent;
    MPI_Datarep_conversion_function *convert[2];
    MPI_Datarep_conversion_function_c *convert_large[2];
    void *state;
};

extern const struct representation native_representation;

/* The native one on an error. */
const struct representation *representation_named(struct entry *entry, const char *name);
bool is_like_memory(const struct representation *representation);

/* How many bytes of a file one of a basic type takes; 1 on an error. */
size_t represented_size(struct entry *entry, const struct representation *representation,
                        const struct datatype *basic);

/* Some first basic elements of data. */
struct element_tally {
    size_t elements, bytes_in_memory, bytes_in_file;
};

/* As many as fit in so many bytes of a file. */
struct element_tally represented_part(struct entry *entry,
                                      const struct representation *representation,
                                      const struct data *data, size_t room);

/* Converts that part of the data, to the file's bytes or from them. */
void convert_part(struct entry *entry, const struct representation *representation, bool to_file,
                  const struct data *data, struct element_tally part, char *bytes);
