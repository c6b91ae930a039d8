/* From an instruction to its line and function, and those that it is inlined into. */
#include "explain/reader.h"

#include <dwarf.h>
#include <string.h>

bool is_function(Dwarf_Die *die)
{
    return dwarf_tag(die) == DW_TAG_subprogram || dwarf_tag(die) == DW_TAG_inlined_subroutine;
}

/* Looks inside scopes that do not hold the instruction too: lambdas and OpenMP regions are
 * described within a function, but compiled outside it. */
static bool descend(Dwarf_Die *parent, size_t offset, struct scopes *scopes)
{
    Dwarf_Die child;
    for (int end = dwarf_child(parent, &child); !end; end = dwarf_siblingof(&child, &child)) {
        bool holds = dwarf_haspc(&child, offset) > 0 && scopes->count < DEEPEST_SCOPE;
        if (holds)
            scopes->dies[scopes->count++] = child;
        if (descend(&child, offset, scopes) || holds)
            return true;
    }
    return false;
}

/* Unit by unit, since clang writes no index of addresses. */
bool find_scopes(struct debug_file *file, size_t offset, struct scopes *scopes)
{
    Dwarf_CU *unit = NULL;
    scopes->count = 0;
    while (file->dwarf &&
           dwarf_get_units(file->dwarf, unit, &unit, NULL, NULL, &scopes->unit, NULL) == 0)
        if (dwarf_haspc(&scopes->unit, offset) > 0) {
            descend(&scopes->unit, offset, scopes);
            return true;
        }
    return false;
}

static void set_source(struct location *location, Dwarf_Die *unit, const char *path, int line)
{
    Dwarf_Attribute attribute;
    const char *folder = dwarf_formstring(dwarf_attr(unit, DW_AT_comp_dir, &attribute));
    char *joined;
    if (path && path[0] != '/' && folder && asprintf(&joined, "%s/%s", folder, path) >= 0)
        path = keep_allocated(joined);
    location->path = line > 0 ? path : NULL;
    location->file = location->path ? basename(path) : NULL;
    location->line = line;
}

static void set_own_line(struct location *location, Dwarf_Die *unit, size_t offset)
{
    /* Code that the optimizer merged from several lines has line 0; the line before is close. */
    int number = 0;
    Dwarf_Addr start = offset + 1;
    for (Dwarf_Line *line; !number && start && (line = dwarf_getsrc_die(unit, start - 1));) {
        dwarf_lineno(line, &number);
        dwarf_lineaddr(line, &start);
        set_source(location, unit, dwarf_linesrc(line, NULL, NULL), number);
    }
}

static void set_call_line(struct location *location, Dwarf_Die *unit, Dwarf_Die *inlined)
{
    Dwarf_Attribute attribute;
    Dwarf_Word file = 0, line = 0;
    Dwarf_Files *files = NULL;
    dwarf_formudata(dwarf_attr(inlined, DW_AT_call_file, &attribute), &file);
    dwarf_formudata(dwarf_attr(inlined, DW_AT_call_line, &attribute), &line);
    dwarf_getsrcfiles(unit, &files, NULL);
    set_source(location, unit, dwarf_filesrc(files, file, NULL, NULL), (int)line);
}

static void set_symbol(struct location *location, struct debug_file *file, size_t offset)
{
    GElf_Off within;
    GElf_Sym symbol;
    const char *name =
        dwfl_module_addrinfo(file->module, offset, &within, &symbol, NULL, NULL, NULL);
    if (name && within < symbol.st_size) {
        location->function = demangled(name);
        location->function_offset = within;
    }
}

static Dwarf_Off origin_of(Dwarf_Die *function)
{
    Dwarf_Attribute attribute;
    Dwarf_Die origin;
    bool is_copy =
        dwarf_formref_die(dwarf_attr(function, DW_AT_abstract_origin, &attribute), &origin);
    return dwarf_dieoffset(is_copy ? &origin : function);
}

/* Removes the scopes up to the innermost function, and returns that, or NULL. */
static Dwarf_Die *pop_function(struct scopes *scopes)
{
    while (scopes->count > 0)
        if (is_function(&scopes->dies[--scopes->count]))
            return &scopes->dies[scopes->count];
    return NULL;
}

void locate(struct debug_file *file, size_t offset, struct location *location)
{
    struct scopes scopes;
    set_symbol(location, file, offset);
    if (!find_scopes(file, offset, &scopes))
        return;
    set_own_line(location, &scopes.unit, offset);
    for (Dwarf_Die *function = pop_function(&scopes), *outer; function; function = outer) {
        const char *name = function_name(function);
        location->function = name ? name : location->function;
        outer = dwarf_tag(function) == DW_TAG_inlined_subroutine ? pop_function(&scopes) : NULL;

        /* gcc splits a function in two, and may then inline one part into the other. */
        bool is_call = outer && origin_of(outer) != origin_of(function);
        if (is_call && is_fortran_start(outer))
            return;
        location->is_in_runtime |= is_fortran_start(function);
        struct location *caller = is_call ? keep(location, sizeof *location) : NULL;
        if (caller) {
            set_call_line(caller, &scopes.unit, function);
            location->inlined_into = caller;
            location = caller;
        }
    }
}
