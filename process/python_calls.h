/* Which calls go through the stubs that give them a Python line (core/interpreter/stubs.h). */
#pragma once

#include "process/image/objects.h"

/* What to bind in place of the definition, or NULL. The asker is NULL for dlsym. */
void *python_stub_for(const struct elf_object *asker, const char *name, void *definition);
