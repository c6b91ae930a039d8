/* Global variables. The symbol table gives their places and sizes, and is there without -g; debug
 * information adds their declarations and types. */
#include "explain/reader.h"

#include <dwarf.h>
#include <fnmatch.h>
#include <stdlib.h>
#include <string.h>

enum { MOST_DIMENSIONS = 16 };

struct variables {
    struct variable *items;
    size_t count;
};

bool type_of(Dwarf_Die *die, Dwarf_Die *type)
{
    Dwarf_Attribute attribute;
    return dwarf_formref_die(dwarf_attr_integrate(die, DW_AT_type, &attribute), type) &&
           dwarf_peel_type(type, type) == 0;
}

size_t size_of_type(Dwarf_Die *type)
{
    Dwarf_Word size;
    return dwarf_aggregate_size(type, &size) == 0 ? size : 0;
}

size_t size_of_variable(Dwarf_Die *die)
{
    Dwarf_Die type;
    return type_of(die, &type) ? size_of_type(&type) : 0;
}

void describe_variable(Dwarf_Die *die, struct variable *variable)
{
    /* dwarf_decl_file refuses file 0, which clang uses for the unit's own source. */
    Dwarf_Die unit, type;
    const char *path = dwarf_decl_file(die), *name = dwarf_diename(die);
    path = path ? path : dwarf_diename(dwarf_diecu(die, &unit, NULL, NULL));
    if (path && dwarf_decl_line(die, &variable->line) == 0)
        variable->file = basename(path);
    variable->name = name ? name : variable->name;
    variable->is_fortran = is_fortran(die);
    if (!type_of(die, &type))
        return;
    variable->type = keep(&type, sizeof type);
    for (Dwarf_Die element; dwarf_tag(&type) == DW_TAG_array_type && type_of(&type, &element);)
        type = element;
    variable->element_size = size_of_type(&type);
}

/* Larger ones first at one offset, so that the first of several names covers the others. */
static int by_offset_then_size(const void *left, const void *right)
{
    const struct variable *one = left, *other = right;
    if (one->offset != other->offset)
        return one->offset < other->offset ? -1 : 1;
    return (one->size < other->size) - (one->size > other->size);
}

static int by_offset(const void *left, const void *right)
{
    const struct variable *one = left, *other = right;
    return (one->offset > other->offset) - (one->offset < other->offset);
}

/* A static variable in a function has a symbol such as count.0. */
static const char *name_of_symbol(const char *symbol)
{
    size_t length = strcspn(symbol, ".@");
    bool has_suffix = length && symbol[length] && strchr("0123456789@G", symbol[length + 1]);
    const char *name = has_suffix ? keep_allocated(strndup(symbol, length)) : NULL;
    return demangled(name ? name : symbol);
}

static void drop_overlaps(struct variables *variables)
{
    size_t kept = 0, end = 0;
    for (size_t index = 0; index < variables->count; index++) {
        struct variable variable = variables->items[index];
        if (variable.offset >= end) {
            variables->items[kept++] = variable;
            end = variable.offset + variable.size;
        }
    }
    variables->count = kept;
}

static struct variables read_symbols(struct debug_file *file)
{
    int symbols = dwfl_module_getsymtab(file->module);
    struct variables variables = {0};
    if (symbols <= 0 || !(variables.items = calloc((size_t)symbols, sizeof *variables.items)))
        return variables;
    for (int index = 0; index < symbols; index++) {
        GElf_Sym symbol;
        GElf_Addr offset;
        const char *name =
            dwfl_module_getsym_info(file->module, index, &symbol, &offset, NULL, NULL, NULL);
        if (!name || !symbol.st_size || symbol.st_shndx == SHN_UNDEF)
            continue;
        int type = GELF_ST_TYPE(symbol.st_info);
        if (type == STT_TLS)
            offset = THREAD_LOCAL_OFFSET + symbol.st_value;
        if (type == STT_OBJECT || type == STT_TLS)
            variables.items[variables.count++] = (struct variable){
                .name = name_of_symbol(name), .offset = offset, .size = symbol.st_size};
    }
    qsort(variables.items, variables.count, sizeof *variables.items, by_offset_then_size);
    drop_overlaps(&variables);
    return variables;
}

static bool fixed_address_of(Dwarf_Die *die, Dwarf_Addr *address)
{
    Dwarf_Attribute attribute, indirect;
    Dwarf_Op *steps;
    size_t count;
    if (!dwarf_attr(die, DW_AT_location, &attribute) ||
        dwarf_getlocation(&attribute, &steps, &count) != 0 || !count)
        return false;
    if (count == 2 &&
        (steps[1].atom == DW_OP_form_tls_address || steps[1].atom == DW_OP_GNU_push_tls_address)) {
        *address = THREAD_LOCAL_OFFSET + steps->number;
        return steps->atom == DW_OP_const8u;
    }
    if (count != 1)
        return false;
    *address = steps->number;
    return steps->atom == DW_OP_addr ||
           (steps->atom == DW_OP_addrx &&
            dwarf_getlocation_attr(&attribute, steps, &indirect) == 0 &&
            dwarf_formaddr(&indirect, address) == 0);
}

/* Of Fortran's variables in an equivalence or a common block, no one gives it its type. */
static bool is_shared_storage(const struct variable *variable)
{
    return fnmatch("@(equiv|*.eq|common /*)", variable->name, FNM_EXTMATCH) == 0;
}

static void add_declarations(Dwarf_Die *parent, const struct variables *variables)
{
    Dwarf_Die child;
    for (int end = dwarf_child(parent, &child); !end; end = dwarf_siblingof(&child, &child)) {
        Dwarf_Addr offset;
        if (dwarf_tag(&child) != DW_TAG_variable) {
            add_declarations(&child, variables);
        } else if (fixed_address_of(&child, &offset)) {
            struct variable *variable =
                bsearch(&(struct variable){.offset = offset}, variables->items, variables->count,
                        sizeof *variable, by_offset);
            if (!variable || variable->type || is_shared_storage(variable))
                continue;
            if (dwarf_tag(parent) == DW_TAG_common_block)
                describe_common_block(parent, variable);
            else
                describe_variable(&child, variable);
        }
    }
}

const struct variable *read_variables(struct debug_file *file, size_t *count)
{
    struct variables variables = read_symbols(file);
    Dwarf_CU *unit = NULL;
    Dwarf_Die die;
    while (variables.count && file->dwarf &&
           dwarf_get_units(file->dwarf, unit, &unit, NULL, NULL, &die, NULL) == 0)
        add_declarations(&die, &variables);
    *count = variables.count;
    return variables.items;
}

/* 0 where the bound is unknown. */
static size_t length_of_dimension(Dwarf_Die *range)
{
    Dwarf_Attribute attribute;
    Dwarf_Word value;
    if (dwarf_formudata(dwarf_attr(range, DW_AT_count, &attribute), &value) == 0)
        return value;
    if (dwarf_formudata(dwarf_attr(range, DW_AT_upper_bound, &attribute), &value) == 0)
        return value + 1;
    return 0;
}

/* Each of these two prints one step, and moves the type and the byte on to the part selected. */
static bool select_element(FILE *out, Dwarf_Die *type, size_t *byte)
{
    Dwarf_Die element, range;
    size_t size = type_of(type, &element) ? size_of_type(&element) : 0;
    size_t lengths[MOST_DIMENSIONS], dimensions = 0;
    for (int end = dwarf_child(type, &range); !end && dimensions < MOST_DIMENSIONS;
         end = dwarf_siblingof(&range, &range))
        lengths[dimensions++] = length_of_dimension(&range);

    for (size_t dimension = 0; dimension < dimensions; dimension++) {
        size_t stride = size;
        for (size_t inner = dimension + 1; inner < dimensions; inner++)
            stride *= lengths[inner];
        if (!stride)
            return false;
        fprintf(out, "[%zu]", *byte / stride);
        *byte %= stride;
    }
    *type = element;
    return dimensions > 0;
}

static bool select_member(FILE *out, Dwarf_Die *type, size_t *byte)
{
    Dwarf_Die member, part;
    for (int end = dwarf_child(type, &member); !end; end = dwarf_siblingof(&member, &member)) {
        Dwarf_Attribute attribute;
        Dwarf_Word start;
        if (dwarf_formudata(dwarf_attr(&member, DW_AT_data_member_location, &attribute), &start) ||
            !type_of(&member, &part) || *byte - start >= size_of_type(&part))
            continue;
        /* The members of the C++ library's classes would only confuse. */
        const char *name = dwarf_diename(&member);
        if (name && strncmp(name, "_M_", 3) != 0)
            fprintf(out, "%c%s", is_fortran(type) ? '%' : '.', name);
        *byte -= start;
        *type = part;
        return true;
    }
    return false;
}

size_t print_selectors(FILE *out, const struct variable *variable, size_t byte)
{
    Dwarf_Die type = *(const Dwarf_Die *)variable->type;
    for (bool goes_on = true; goes_on;) {
        int tag = dwarf_tag(&type);
        if (tag == DW_TAG_array_type)
            goes_on =
                (variable->is_fortran ? select_fortran_element : select_element)(out, &type, &byte);
        else
            goes_on = (tag == DW_TAG_structure_type || tag == DW_TAG_class_type) &&
                      select_member(out, &type, &byte);
    }
    return byte;
}
