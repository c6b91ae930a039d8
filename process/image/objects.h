/* The ELF objects that the loader has loaded: the executable and the shared libraries. */
#pragma once

#include <dlfcn.h>
#include <link.h>
#include <stdbool.h>
#include <stddef.h>

/* It has MPICH's names for the runtime's routines (interfaces.h), and no state. */
#define MPICH_NAMES_SONAME "libshmemu_mpich.so.0"
/* An empty library that serves to load others (memory_files.h). It is not listed. */
#define GROUP_SONAME "shmemu-group"

enum role {
    ROLE_PRIVATE, /* each PE has a copy */
    ROLE_LIBC,    /* the same, and the original serves the shared ones */
    ROLE_SHARED,  /* this library, the loader, the unwinder and the allocator */
    ROLE_TOOL,    /* shared too: a sanitizer, or valgrind */
};

/* By their offsets: one function unless it is 0, and an array of pointers to more. */
struct functions {
    size_t single, array, count;
};

struct elf_object {
    struct dl_phdr_info loaded;
    char *base;
    size_t start, size; /* from base to its first page, and to the end of its last */
    enum role role;
    bool is_late;                  /* dlopen has loaded it */
    unsigned batch;                /* the same for those that were loaded together */
    ptrdiff_t thread_local_offset; /* from any thread's pointer; 0 unless it is known to be fixed */
    ElfW(Dyn) * dynamic;
    size_t symbols; /* the table's offset */
    const char *strings, *soname;
    size_t strings_size;
    bool has_text_relocations, is_held_back;
    struct functions preinitializers, constructors, destructors;
    struct copies *_Atomic copies; /* NULL until a PE needs it */
    struct elf_object *_Atomic next, *next_unloaded;
};

/* A list in the loader's order, which begins with the executable. Reading it takes no lock. */
extern struct elf_object *objects, *libc_object;
#define FOR_EACH_OBJECT(each) for (struct elf_object *each = objects; each; each = each->next)

/* Brings the list up to date. One thread at a time. */
void objects_find(void);
/* The latest that objects_find has dropped; next_unloaded leads to the earlier ones. */
const struct elf_object *objects_last_unloaded(void);

/* Without a role. Its `dynamic` is NULL if that section is read-only, as the vDSO's is. */
struct elf_object object_read(const struct dl_phdr_info *loaded);
struct elf_object *object_at(const void *address);
/* Whether its file's name, or any object's, begins so. */
bool object_is_named(const struct elf_object *object, const char *name);
bool objects_include(const char *name);
bool objects_include_tool(void);
/* A tool or an allocator, whose functions hide libc's. */
bool object_must_come_first(const struct elf_object *object);
/* Its SONAME, or else the name of its file. */
const char *object_needed_as(const struct elf_object *object);
bool object_needs(const struct elf_object *object, const struct elf_object *library);
/* The name or path by which it does, or NULL. */
const char *object_need_for(const struct elf_object *object, const struct elf_object *library);

/* Where the loader looks for the libraries that it needs or opens. To be freed. */
Dl_serinfo *object_search_folders(const struct elf_object *object);

/* NULL or 0 if the object has none. Of several the last counts, as it does for the loader. */
const ElfW(Phdr) * object_segment(const struct elf_object *object, ElfW(Word) type);
ElfW(Dyn) * object_tag(const struct elf_object *object, ElfW(Sxword) tag);
size_t object_value(const struct elf_object *object, ElfW(Sxword) tag);
/* The value as the file has it, for the tags that the loader turns into addresses. */
size_t object_offset(const struct elf_object *object, ElfW(Sxword) tag);

/* Whether the bytes lie in one loaded segment that permits PF_R or PF_W. */
bool object_has(const struct elf_object *object, size_t offset, size_t size, ElfW(Word) permission);

/* These refuse an object that does not have what is asked for. An empty array is NULL. */
#define OBJECT_ARRAY(object, offset, count, type) \
    ((type const *)object_bytes(object, offset, (count) * sizeof(type), _Alignof(type)))
const void *object_bytes(const struct elf_object *object, size_t offset, size_t size,
                         size_t alignment);
const char *object_string(const struct elf_object *object, size_t offset);

/* Says that the object's file is damaged, and ends the process with status 2. */
_Noreturn void object_refuse(const struct elf_object *object, const char *flaw);

/* For messages. */
const char *object_name(const struct elf_object *object);

/* The loader write-protects the relocated part of an object (RELRO). Patches go between these. */
void object_unprotect(const struct elf_object *object);
void object_protect(const struct elf_object *object);

/* Keeps the loader from running a private object's constructors and destructors. */
void object_hold_back(struct elf_object *object);

size_t page_floor(size_t offset);
size_t page_ceiling(size_t offset);
