#include "process/image/executables.h"

#include "core/memory.h"
#include "process/image/symbol_table.h"

struct executable *executables;

void object_list_add(struct object_list *list, struct elf_object *object)
{
    list->items = reallocate(list->items, list->count + 1, sizeof *list->items);
    list->items[list->count++] = object;
}

bool object_list_has(const struct object_list *list, const struct elf_object *object)
{
    for (size_t index = 0; index < list->count; index++)
        if (list->items[index] == object)
            return true;
    return false;
}

void executables_open(const void *main_address)
{
    executables = allocate(1, sizeof *executables);
    executables->object = objects;
    executables->main = (uintptr_t)main_address - (uintptr_t)objects->base;
    FOR_EACH_OBJECT(object)
        if (!object->is_late)
            object_list_add(&executables->scope, object);
}

struct executable *executables_add(void)
{
    int number = job.executable_count++;
    executables = reallocate(executables, (size_t)number + 1, sizeof *executables);
    executables[number] = (struct executable){.number = number};
    return &executables[number];
}

const struct executable *executable_with(const struct elf_object *object)
{
    FOR_EACH_EXECUTABLE(executable)
        if (executable_has(executable, object))
            return executable;
    return NULL;
}

struct definition executable_find(const struct executable *executable,
                                  const struct elf_object *after, const char *name,
                                  const char *version)
{
    for (size_t index = 0; index < executable->scope.count; index++) {
        const struct elf_object *object = executable->scope.items[index];
        const ElfW(Sym) *symbol = after ? NULL : symbol_table_find(object, name, version);
        if (symbol)
            return (struct definition){object, symbol};
        after = after == object ? NULL : after;
    }
    return (struct definition){0};
}

void *executable_define(const struct executable *executable, const struct elf_object *after,
                        const char *name, const char *version)
{
    struct definition found = executable_find(executable, after, name, version);
    return found.object ? symbol_address(found.object, found.symbol) : NULL;
}
