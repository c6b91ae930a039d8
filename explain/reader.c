/* The plugin that reads symbols and debug information, through libdw. */
#include "explain/reader.h"

#include "core/compiler.h"

#include <dwarf.h>
#include <stdlib.h>
#include <string.h>

char *__cxa_demangle(const char *symbol, char *buffer, size_t *length, int *status);

/* Everything that was handed out, so that leak checkers see that it is kept on purpose. */
static struct kept {
    void *memory;
    struct kept *next;
} * all_kept;

void *keep_allocated(void *memory)
{
    struct kept *kept = malloc(sizeof *kept);
    if (kept) {
        *kept = (struct kept){memory, all_kept};
        all_kept = kept;
    }
    return memory;
}

void *keep(const void *data, size_t size)
{
    void *copy = malloc(size);
    return copy ? keep_allocated(memcpy(copy, data, size)) : NULL;
}

/* In place of libdw's own search, which would ask servers on the network. */
static int find_no_other_file(Dwfl_Module *module, void **data, const char *name, Dwarf_Addr base,
                              const char *path, const char *link, GElf_Word checksum, char **found)
{
    (void)module, (void)data, (void)name, (void)base, (void)path, (void)link, (void)checksum;
    *found = NULL;
    return -1;
}

static struct debug_file *open_file(const char *path)
{
    static const Dwfl_Callbacks callbacks = {.find_debuginfo = find_no_other_file};
    struct debug_file file = {.session = dwfl_begin(&callbacks)};
    file.module = file.session ? dwfl_report_elf(file.session, path, path, -1, 0, true) : NULL;
    if (!file.module) {
        dwfl_end(file.session);
        return NULL;
    }
    dwfl_report_end(file.session, NULL, NULL);
    file.dwarf = dwfl_module_getdwarf(file.module, &(Dwarf_Addr){0});
    return keep(&file, sizeof file);
}

static void cut_parameters(char *name)
{
    char *end = strrchr(name, ')');
    if (!end || strstr(end, "::") || strchr(end, '>'))
        return;
    for (int depth = 0; end > name; end--) {
        depth += (*end == ')') - (*end == '(');
        if (depth == 0) {
            *end = '\0';
            return;
        }
    }
}

const char *demangled(const char *symbol)
{
    char *name = strncmp(symbol, "_Z", 2) == 0 ? __cxa_demangle(symbol, NULL, NULL, NULL) : NULL;
    if (!name)
        return symbol;
    cut_parameters(name);
    return keep_allocated(name);
}

const char *function_name(Dwarf_Die *function)
{
    Dwarf_Attribute attribute;
    const char *symbol =
        dwarf_formstring(dwarf_attr_integrate(function, DW_AT_linkage_name, &attribute));
    if (symbol && strncmp(symbol, "_Z", 2) == 0)
        return demangled(symbol);

    /* gcc makes the body of an OpenMP construct in f a function f._omp_fn.0. */
    const char *name = dwarf_diename(function);
    if (name && strcmp(name, "MAIN__") == 0)
        return "main"; /* Fortran's main program, if it has that name or none */
    const char *suffix = name ? strstr(name, "._omp_fn") : NULL;
    char *outer = suffix ? keep_allocated(strndup(name, (size_t)(suffix - name))) : NULL;
    return outer ? demangled(outer) : name;
}

EXPORT const struct debug_reader shmemu_debug_reader = {
    open_file,   locate,    read_variables, print_selectors,  frame_of,
    read_locals, c_type_of, producer_at,    find_declaration,
};
