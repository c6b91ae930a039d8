/* The conversion behind MPI_Pack_external, which files use too. */
#pragma once

#include "mpi/datatypes/data.h"

enum pack_direction { PACKING, UNPACKING };

/* Of the first so many bytes of the data, which are whole basic elements. */
void convert_external32(enum pack_direction direction, const struct data *data, size_t size,
                        char *external);
