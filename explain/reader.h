/* What the files of the plugin share. Its functions are described in
 * core/symbols/reader.h. */
#pragma once

#include "core/symbols/reader.h"

#include <elfutils/libdwfl.h>

/* It is laid out as if loaded at 0, so its addresses are offsets. */
struct debug_file {
    Dwfl *session;
    Dwfl_Module *module;
    Dwarf *dwarf; /* NULL without debug information */
};

/* The functions and blocks around an instruction, outermost first. */
enum { DEEPEST_SCOPE = 128 };
struct scopes {
    Dwarf_Die unit, dies[DEEPEST_SCOPE];
    int count;
};

bool find_scopes(struct debug_file *file, size_t offset, struct scopes *scopes);
bool is_function(Dwarf_Die *die);

/* The C++ name as it was written, without parameters. Any other name is returned as it is. */
const char *demangled(const char *symbol);
const char *function_name(Dwarf_Die *function);

void locate(struct debug_file *file, size_t offset, struct location *location);
const struct variable *read_variables(struct debug_file *file, size_t *count);
size_t print_selectors(FILE *out, const struct variable *variable, size_t byte);
bool frame_of(const void *address, const void *return_address, struct stack_frame *frame);
struct local *read_locals(struct debug_file *file, size_t code_offset, size_t *count);
const struct c_type *c_type_of(const struct variable *variable);

/* Without typedefs and qualifiers. */
bool type_of(Dwarf_Die *die, Dwarf_Die *type);
/* 0 if it is not known. */
size_t size_of_type(Dwarf_Die *type);

/* The size of the variable's type, or 0. */
size_t size_of_variable(Dwarf_Die *die);

/* Fills in the name, the declaration and the type. */
void describe_variable(Dwarf_Die *die, struct variable *variable);

/* fortran.c */
bool is_fortran(Dwarf_Die *die);
/* Whether it is the C main that gfortran writes, which calls the main program. */
bool is_fortran_start(Dwarf_Die *function);
void describe_common_block(Dwarf_Die *block, struct variable *variable);
/* Prints "(2,3)", and moves the type and the byte on to that element. */
bool select_fortran_element(FILE *out, Dwarf_Die *type, size_t *byte);

/* fortran_names.c */
const char *producer_at(struct debug_file *file, size_t code_offset);
bool find_declaration(struct debug_file *file, size_t code_offset, const char *designator,
                      struct variable *variable);

/* A copy that lasts as long as the process, or NULL when memory is short. */
void *keep(const void *data, size_t size);
/* The same for memory from malloc, which may be NULL. */
void *keep_allocated(void *memory);
