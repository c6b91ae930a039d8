#include "process/replacements.h"

#include "core/job.h"
#include "core/memory.h"

#include <stdlib.h>
#include <string.h>

static const struct replacement *const tables[] = {exit_replacements};

static const char *const variable_names[VARIABLE_COUNT] = {
    [VARIABLE_STDIN] = "stdin",
    [VARIABLE_STDOUT] = "stdout",
    [VARIABLE_STDERR] = "stderr",
    [VARIABLE_OPTARG] = "optarg",
    [VARIABLE_OPTIND] = "optind",
    [VARIABLE_OPTERR] = "opterr",
    [VARIABLE_OPTOPT] = "optopt",
    [VARIABLE_ERROR_COUNT] = "error_message_count",
    [VARIABLE_ERROR_ONE_PER_LINE] = "error_one_per_line",
    [VARIABLE_ERROR_PRINT_NAME] = "error_print_progname",
};

/* PE 0's. */
static void *variable_homes[VARIABLE_COUNT];

static int variable_named(const char *name)
{
    for (int variable = 0; variable < VARIABLE_COUNT; variable++)
        if (name[0] == variable_names[variable][0] && strcmp(name, variable_names[variable]) == 0)
            return variable;
    return -1;
}

static const struct replacement *replacement_named(const char *name)
{
    for (size_t table = 0; table < COUNT_OF(tables); table++)
        for (const struct replacement *entry = tables[table]; entry->name; entry++)
            if (name[0] == entry->name[0] && strcmp(name, entry->name) == 0)
                return entry;
    return NULL;
}

void replacements_prepare(void *slots[VARIABLE_SLOTS])
{
    /* Code compiled without -fPIC has libc's variable moved into the executable. */
    for (int variable = 0; variable < VARIABLE_COUNT; variable++) {
        void *definition = dlsym(RTLD_DEFAULT, variable_names[variable]);
        bool is_in_executable = object_at(definition) == objects;
        variable_homes[variable] = is_in_executable ? definition : &slots[variable];
    }
}

void *own_variable(enum variable variable)
{
    size_t offset = (size_t)((char *)variable_homes[variable] - objects->base);
    return (this_thread ? this_pe->image : objects->base) + offset;
}

static bool is_defined_by_system(const char *name)
{
    const struct object *definer = object_at(dlsym(RTLD_DEFAULT, name));
    return definer && (definer->role == ROLE_LIBC || definer->role == ROLE_TOOL);
}

static void *function_for(const struct object *object, const struct relocation *relocation)
{
    bool is_private = object->role == ROLE_PRIVATE;
    if (relocation->symbol->st_shndx != SHN_UNDEF || (!is_private && object->role != ROLE_SHARED))
        return NULL;
    const struct replacement *entry = replacement_named(relocation->name);
    if (!entry || entry->scope == (is_private ? FOR_SHARED : FOR_PRIVATE))
        return NULL;
    return is_defined_by_system(entry->name) ? (void *)entry->function : NULL;
}

static void bind(const struct object *object, const struct relocation *relocation)
{
    if (!relocation->symbol ||
        (relocation->kind != RELOCATION_POINTER && relocation->kind != RELOCATION_CALL))
        return;
    void *target = function_for(object, relocation);
    if (target)
        *relocation->place = target;
    (void)variable_named;
}

void replacements_bind(const struct object *object)
{
    object_visit_symbols(object, bind);
}
