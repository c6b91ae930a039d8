/* The words of an object that the loader has filled in, and the symbols that they stand for. */
#pragma once

#include "process/image/objects.h"

struct relocation {
    enum {
        RELOCATION_RELATIVE, /* a pointer into the object itself */
        RELOCATION_POINTER,  /* a pointer to the symbol */
        RELOCATION_CALL,     /* the same, but the loader may leave it until the first call */
        RELOCATION_COPY,     /* a library's variable that was moved into the executable */
        RELOCATION_RESOLVED, /* what the function at the addend has returned */
        RELOCATION_OTHER,
    } kind;
    size_t type; /* the processor's */
    void **place;
    size_t size;
    size_t addend;
    bool is_packed;           /* the file has the addend in the place */
    const ElfW(Sym) * symbol; /* NULL if it has none */
    size_t number;            /* the symbol's */
    const char *name;
};

typedef void relocation_visitor(const struct elf_object *object,
                                const struct relocation *relocation);

/* The first passes over most of those that name no symbol, which are the bulk. */
void object_visit_symbols(const struct elf_object *object, relocation_visitor *visit);
void object_visit_relocations(const struct elf_object *object, relocation_visitor *visit);

/* What the loader would bind the relocation to in that scope of dlsym's, or NULL. */
void *object_resolve(const struct elf_object *object, const struct relocation *relocation,
                     void *scope);

/* The object's own definition, or NULL. The version may be. */
void *object_define(const struct elf_object *object, const char *name, const char *version);
