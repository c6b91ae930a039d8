/* What differs in Fortran: how an element is written, and storage that several variables share. */
#include "explain/reader.h"

#include <dwarf.h>
#include <stdlib.h>
#include <string.h>

enum { MOST_DIMENSIONS = 15 };

bool is_fortran(Dwarf_Die *die)
{
    Dwarf_Die unit;
    int language = dwarf_srclang(dwarf_diecu(die, &unit, NULL, NULL));
    return language == DW_LANG_Fortran77 || language == DW_LANG_Fortran90 ||
           language == DW_LANG_Fortran95 || language == DW_LANG_Fortran03 ||
           language == DW_LANG_Fortran08;
}

bool is_fortran_start(Dwarf_Die *function)
{
    const char *name = dwarf_diename(function);
    return name && strcmp(name, "main") == 0 && is_fortran(function) &&
           dwarf_hasattr_integrate(function, DW_AT_type);
}

/* The block is one variable with no type, since a buffer may run from one member into the next. */
void describe_common_block(Dwarf_Die *block, struct variable *variable)
{
    describe_variable(block, variable);
    bool is_blank = strcmp(variable->name, "__BLNK__") == 0;
    char *name;
    if (asprintf(&name, "common /%s/", is_blank ? "" : variable->name) > 0 && keep_allocated(name))
        variable->name = name;
}

/* False where it is not a constant. */
static bool read_bound(Dwarf_Die *range, unsigned name, Dwarf_Sword *bound)
{
    Dwarf_Attribute attribute;
    if (!dwarf_attr(range, name, &attribute))
        return name == DW_AT_lower_bound;
    if (dwarf_whatform(&attribute) == DW_FORM_sdata)
        return dwarf_formsdata(&attribute, bound) == 0;
    return dwarf_formudata(&attribute, (Dwarf_Word *)bound) == 0;
}

bool select_fortran_element(FILE *out, Dwarf_Die *type, size_t *byte)
{
    Dwarf_Die element, range;
    size_t size = type_of(type, &element) ? size_of_type(&element) : 0, dimensions = 0;
    if (!size || dwarf_hasattr(type, DW_AT_data_location))
        return false;
    Dwarf_Sword indices[MOST_DIMENSIONS], rest = (Dwarf_Sword)(*byte / size);
    for (int end = dwarf_child(type, &range); !end && dimensions < MOST_DIMENSIONS;
         end = dwarf_siblingof(&range, &range)) {
        Dwarf_Sword lower = 1, upper = 0;
        if (!read_bound(&range, DW_AT_lower_bound, &lower) ||
            !read_bound(&range, DW_AT_upper_bound, &upper) || upper < lower)
            return false;
        indices[dimensions++] = lower + rest % (upper - lower + 1);
        rest /= upper - lower + 1;
    }
    if (rest || !dimensions)
        return false;
    for (size_t dimension = 0; dimension < dimensions; dimension++)
        fprintf(out, "%c%lld", dimension ? ',' : '(', (long long)indices[dimension]);
    fputc(')', out);
    *byte %= size;
    *type = element;
    return true;
}
