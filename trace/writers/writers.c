#include "trace/writers/writers.h"

const struct writers shmemu_writers = {write_trace, write_report};
