/* Makes the copies known to those who would ask the loader. One thread at a time. */
#pragma once

#include "process/image/objects.h"

/* Once it is mapped and before it runs; and before it is unmapped. */
void announce_copy(const struct elf_object *object, int pe);
void announce_removal(const struct elf_object *object, int pe);

/* After a number of those: has a debugger read the lists again. */
void announce_changes(void);
