/* From a name in a Fortran statement to its declaration: in the procedure, in its hosts, or in a
 * module that one of those uses. */
#include "explain/reader.h"

#include <dwarf.h>
#include <stdlib.h>
#include <string.h>

enum { MOST_MODULES = 1024 };

struct lookup {
    struct debug_file *file;
    const char *name;
    Dwarf_Die found;
    bool is_found, is_ambiguous;
    int module_count;
    const char *modules[MOST_MODULES]; /* that have been searched */
};

static bool is_named(Dwarf_Die *die, const char *name)
{
    const char *own = dwarf_diename(die);
    return own && strcmp(own, name) == 0;
}

static bool follow(Dwarf_Die *die, unsigned reference, Dwarf_Die *target)
{
    Dwarf_Attribute attribute;
    return dwarf_formref_die(dwarf_attr(die, reference, &attribute), target);
}

/* Past arrays and pointers, and to the declared type of a class. */
static bool element_type_of(Dwarf_Die *die, Dwarf_Die *type)
{
    if (!type_of(die, type))
        return false;
    int tag = dwarf_tag(type);
    const char *name = dwarf_diename(type);
    Dwarf_Die inner = *type;
    if (tag == DW_TAG_array_type || tag == DW_TAG_pointer_type || tag == DW_TAG_reference_type ||
        (name && strncmp(name, "__class_", strlen("__class_")) == 0 && !dwarf_child(type, &inner)))
        return element_type_of(&inner, type);
    return true;
}

static const char *type_name_of(Dwarf_Die *die)
{
    Dwarf_Die type;
    const char *name = element_type_of(die, &type) ? dwarf_diename(&type) : NULL;
    return name ? name : "";
}

/* Debug information does not say which of a module's variables are private, so it may offer
 * several. */
static void offer(struct lookup *lookup, Dwarf_Die *die)
{
    if (lookup->is_found)
        lookup->is_ambiguous |= strcmp(type_name_of(&lookup->found), type_name_of(die)) != 0;
    else
        lookup->found = *die;
    lookup->is_found = true;
}

static bool search_scope(struct lookup *lookup, Dwarf_Die *scope);

/* A unit that uses another's module has only a stub of it, as has one that LTO makes. */
static void search_module(struct lookup *lookup, const char *name)
{
    for (int index = 0; name && index < lookup->module_count; index++)
        if (strcmp(lookup->modules[index], name) == 0)
            return;
    if (!name || lookup->module_count == MOST_MODULES)
        return;
    lookup->modules[lookup->module_count++] = name;
    Dwarf_Die unit, die;
    for (Dwarf_CU *each = NULL;
         dwarf_get_units(lookup->file->dwarf, each, &each, NULL, NULL, &unit, NULL) == 0;)
        for (int end = !is_fortran(&unit) || dwarf_child(&unit, &die); !end;
             end = dwarf_siblingof(&die, &die))
            if (dwarf_tag(&die) == DW_TAG_module && !dwarf_hasattr(&die, DW_AT_declaration) &&
                !dwarf_hasattr(&die, DW_AT_abstract_origin) && is_named(&die, name)) {
                search_scope(lookup, &die);
                return;
            }
}

/* Tells whether the scope itself declares the name, or takes it by name from a module. */
static bool search_declarations(struct lookup *lookup, Dwarf_Die *scope)
{
    Dwarf_Die die, used;
    for (int end = dwarf_child(scope, &die); !end; end = dwarf_siblingof(&die, &die)) {
        int tag = dwarf_tag(&die);
        bool is_used = tag == DW_TAG_imported_declaration && follow(&die, DW_AT_import, &used);
        if (tag == DW_TAG_common_block || tag == DW_TAG_imported_module) {
            if (search_declarations(lookup, &die))
                return true;
        } else if ((is_used || tag == DW_TAG_variable || tag == DW_TAG_formal_parameter ||
                    tag == DW_TAG_constant) &&
                   is_named(is_used && !dwarf_diename(&die) ? &used : &die, lookup->name)) {
            offer(lookup, is_used ? &used : &die);
            return true;
        }
    }
    return false;
}

static bool search_scope(struct lookup *lookup, Dwarf_Die *scope)
{
    if (search_declarations(lookup, scope))
        return true;
    Dwarf_Die die, module;
    for (int end = dwarf_child(scope, &die); !end; end = dwarf_siblingof(&die, &die))
        if (dwarf_tag(&die) == DW_TAG_imported_module && follow(&die, DW_AT_import, &module))
            search_module(lookup, dwarf_diename(&module));
    return false;
}

/* Leaves the innermost function and the blocks in it, and gives that function as the source has
 * it: an inlined copy lies in its caller, and under LTO in another unit. */
static bool find_procedure(struct debug_file *file, size_t code_offset, struct scopes *scopes,
                           Dwarf_Die *procedure)
{
    if (!find_scopes(file, code_offset, scopes))
        return false;
    int first = scopes->count - 1;
    while (first >= 0 && !is_function(&scopes->dies[first]))
        first--;
    if (first < 0)
        return false;
    scopes->count -= first;
    memmove(scopes->dies, scopes->dies + first, (size_t)scopes->count * sizeof *scopes->dies);
    *procedure = scopes->dies[0];
    for (Dwarf_Die origin; follow(procedure, DW_AT_abstract_origin, &origin);)
        *procedure = origin;
    return true;
}

const char *producer_at(struct debug_file *file, size_t code_offset)
{
    struct scopes scopes;
    Dwarf_Die procedure, unit;
    Dwarf_Attribute attribute;
    if (!find_procedure(file, code_offset, &scopes, &procedure))
        return NULL;
    dwarf_diecu(&procedure, &unit, NULL, NULL);
    return dwarf_formstring(dwarf_attr(&unit, DW_AT_producer, &attribute));
}

static bool find_name(struct debug_file *file, size_t code_offset, const char *name, Dwarf_Die *die)
{
    struct lookup lookup = {.file = file, .name = name};
    struct scopes scopes;
    Dwarf_Die procedure, *hosts = NULL;
    if (!find_procedure(file, code_offset, &scopes, &procedure))
        return false;
    bool is_settled = false;
    while (!is_settled && scopes.count)
        is_settled = search_scope(&lookup, &scopes.dies[--scopes.count]);
    int host_count = is_settled ? 0 : dwarf_getscopes_die(&procedure, &hosts);
    for (int index = 0; !is_settled && index < host_count; index++)
        is_settled =
            dwarf_tag(&hosts[index]) == DW_TAG_compile_unit || search_scope(&lookup, &hosts[index]);
    free(hosts);
    *die = lookup.found;
    return lookup.is_found && !lookup.is_ambiguous;
}

/* Moves on from a variable to one of its components. An extended type has its parent first. */
static bool find_component(Dwarf_Die *die, const char *name)
{
    Dwarf_Die type, member;
    if (!element_type_of(die, &type) || dwarf_child(&type, die) != 0)
        return false;
    member = *die;
    for (int end = 0; !end; end = dwarf_siblingof(&member, &member))
        if (is_named(&member, name)) {
            *die = member;
            return true;
        }
    return is_named(die, type_name_of(die)) && find_component(die, name);
}

bool find_declaration(struct debug_file *file, size_t code_offset, const char *designator,
                      struct variable *variable)
{
    char *names = strdup(designator), *rest = names;
    Dwarf_Die die, type;
    bool is_found = names && find_name(file, code_offset, strsep(&rest, "%"), &die);
    while (is_found && rest)
        is_found = find_component(&die, strsep(&rest, "%"));
    free(names);
    if (!is_found || !element_type_of(&die, &type))
        return false;
    *variable = (struct variable){.size = size_of_variable(&die),
                                  .element_size = size_of_type(&type),
                                  .is_fortran = true,
                                  .is_dummy = dwarf_tag(&die) == DW_TAG_formal_parameter,
                                  .type = keep(&type, sizeof type)};
    return true;
}
