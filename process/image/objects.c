/* Reads the loaded objects through their program headers and dynamic sections, as the loader left
 * them in memory. No file is opened, so a stripped program does as well as any.
 *
 * That the loader has accepted an object proves little: it checks next to nothing, and reads a
 * symbol only when it is first called. So every offset is held against the segments before use. */
#include "process/image/objects.h"

#include "core/job/ending.h"
#include "core/memory.h"
#include "core/system/preload.h"

#include <dlfcn.h>
#include <gnu/lib-names.h>
#include <stdlib.h>
#include <string.h>
#include <sys/auxv.h>
#include <sys/mman.h>
#include <unistd.h>

struct elf_object *objects, *libc_object;

/* A reader may be on one when it goes, so they are never freed. */
static struct elf_object *unloaded;

size_t page_floor(size_t offset)
{
    return offset & -(size_t)getpagesize();
}

size_t page_ceiling(size_t offset)
{
    return round_up(offset, (size_t)getpagesize());
}

const char *object_name(const struct elf_object *object)
{
    const char *name = object->loaded.dlpi_name;
    return *name ? name : job.argv ? job.argv[0] : (const char *)getauxval(AT_EXECFN);
}

void object_refuse(const struct elf_object *object, const char *flaw)
{
    job_refuse("%s is damaged: %s; build it again", object_name(object), flaw);
}

const ElfW(Phdr) * object_segment(const struct elf_object *object, ElfW(Word) type)
{
    for (int index = object->loaded.dlpi_phnum; index--;)
        if (object->loaded.dlpi_phdr[index].p_type == type)
            return &object->loaded.dlpi_phdr[index];
    return NULL;
}

ElfW(Dyn) * object_tag(const struct elf_object *object, ElfW(Sxword) tag)
{
    ElfW(Dyn) *last = NULL;
    for (ElfW(Dyn) *entry = object->dynamic; entry->d_tag != DT_NULL; entry++)
        last = entry->d_tag == tag ? entry : last;
    return last;
}

size_t object_value(const struct elf_object *object, ElfW(Sxword) tag)
{
    const ElfW(Dyn) *entry = object_tag(object, tag);
    return entry ? entry->d_un.d_val : 0;
}

size_t object_offset(const struct elf_object *object, ElfW(Sxword) tag)
{
    return object_value(object, tag) - (uintptr_t)object->base;
}

bool object_has(const struct elf_object *object, size_t offset, size_t size, ElfW(Word) permission)
{
    for (int index = 0; index < object->loaded.dlpi_phnum; index++) {
        const ElfW(Phdr) *segment = &object->loaded.dlpi_phdr[index];
        size_t inside = offset - segment->p_vaddr;
        if (segment->p_type == PT_LOAD && segment->p_flags & permission &&
            inside <= segment->p_memsz && size <= segment->p_memsz - inside)
            return true;
    }
    return false;
}

const void *object_bytes(const struct elf_object *object, size_t offset, size_t size,
                         size_t alignment)
{
    if (!size)
        return NULL;
    if (offset % alignment || !object_has(object, offset, size, PF_R))
        object_refuse(object, "one of the loader's tables lies outside it");
    return object->base + offset;
}

const char *object_string(const struct elf_object *object, size_t offset)
{
    if (offset >= object->strings_size || object->strings[object->strings_size - 1])
        object_refuse(object, "a name lies outside its table of names");
    return object->strings + offset;
}

static const char *file_name(const struct elf_object *object)
{
    return basename(object->loaded.dlpi_name);
}

const char *object_needed_as(const struct elf_object *object)
{
    return *object->soname ? object->soname : file_name(object);
}

bool object_is_named(const struct elf_object *object, const char *name)
{
    return strncmp(file_name(object), name, strlen(name)) == 0;
}

bool objects_include(const char *name)
{
    FOR_EACH_OBJECT(object)
        if (object_is_named(object, name))
            return true;
    return false;
}

bool objects_include_tool(void)
{
    FOR_EACH_OBJECT(object)
        if (object->role == ROLE_TOOL)
            return true;
    return false;
}

bool object_must_come_first(const struct elf_object *object)
{
    return object->role == ROLE_TOOL ||
           (object->role == ROLE_SHARED && object == object_at((void *)malloc));
}

Dl_serinfo *object_search_folders(const struct elf_object *object)
{
    void *map = NULL;
    Dl_serinfo size = {.dls_size = sizeof size};
    dladdr1(object->dynamic, &(Dl_info){0}, &map, RTLD_DL_LINKMAP);
    dlinfo(map, RTLD_DI_SERINFOSIZE, &size);
    Dl_serinfo *folders = allocate(1, size.dls_size + sizeof size);
    *folders = size;
    dlinfo(map, RTLD_DI_SERINFO, folders);
    return folders;
}

struct elf_object *object_at(const void *address)
{
    FOR_EACH_OBJECT(object) {
        size_t offset = (uintptr_t)address - (uintptr_t)object->base;
        if (offset >= object->start && offset < object->size)
            return object;
    }
    return NULL;
}

const char *object_need_for(const struct elf_object *object, const struct elf_object *library)
{
    for (const ElfW(Dyn) *entry = object->dynamic; entry->d_tag != DT_NULL; entry++) {
        if (entry->d_tag != DT_NEEDED)
            continue;
        const char *need = object_string(object, entry->d_un.d_val), *name = basename(need);
        if (!strcmp(name, file_name(library)) || !strcmp(name, library->soname))
            return need;
    }
    return NULL;
}

bool object_needs(const struct elf_object *object, const struct elf_object *library)
{
    return object_need_for(object, library);
}

static enum role role_of(const struct elf_object *object)
{
    static const char *const tools[] = {"libasan.", "libubsan.",   "libtsan.",  "libhwasan.",
                                        "liblsan.", "libclang_rt", "vgpreload_"};
    if (object == objects)
        return ROLE_PRIVATE;
    for (size_t index = 0; index < COUNT_OF(tools); index++)
        if (object_is_named(object, tools[index]))
            return ROLE_TOOL;
    if (strcmp(object->soname, LIBC_SO) == 0)
        return ROLE_LIBC;
    bool is_shared = object == object_at(&objects) || object == object_at((void *)malloc) ||
                     object_is_named(object, TAKEOVER_LIBRARY) ||
                     object_is_named(object, SENTRY_LIBRARY) || !strcmp(object->soname, LD_SO) ||
                     !strcmp(object->soname, LIBGCC_S_SO) ||
                     !strcmp(object->soname, MPICH_NAMES_SONAME);
    return is_shared ? ROLE_SHARED : ROLE_PRIVATE;
}

static struct functions functions_of(const struct elf_object *object, ElfW(Sxword) single_tag,
                                     ElfW(Sxword) array_tag, ElfW(Sxword) size_tag)
{
    size_t size = object_tag(object, array_tag) ? object_value(object, size_tag) : 0;
    struct functions functions = {object_value(object, single_tag), object_value(object, array_tag),
                                  size / sizeof(void *)};
    OBJECT_ARRAY(object, functions.array, functions.count, void *);
    if (object_tag(object, single_tag))
        object_bytes(object, functions.single, 1, 1);
    return functions;
}

static void measure(struct elf_object *object)
{
    size_t end = 0;
    for (int index = 0; index < object->loaded.dlpi_phnum; index++) {
        const ElfW(Phdr) *segment = &object->loaded.dlpi_phdr[index];
        if (segment->p_type != PT_LOAD)
            continue;
        if (!end)
            object->start = page_floor(segment->p_vaddr);
        if (segment->p_vaddr < end || segment->p_filesz > segment->p_memsz ||
            __builtin_add_overflow(segment->p_vaddr, segment->p_memsz, &end))
            object_refuse(object, "its segments overlap");
    }
    object->size = page_ceiling(end);
}

struct elf_object object_read(const struct dl_phdr_info *loaded)
{
    struct elf_object object = {.loaded = *loaded, .base = (char *)loaded->dlpi_addr};
    const ElfW(Phdr) *dynamic = object_segment(&object, PT_DYNAMIC);
    if (!dynamic || !(dynamic->p_flags & PF_W))
        return object;
    measure(&object);
    object.dynamic = (ElfW(Dyn) *)OBJECT_ARRAY(&object, dynamic->p_vaddr, 1, ElfW(Dyn));
    object.symbols = object_offset(&object, DT_SYMTAB);
    object.strings_size = object_value(&object, DT_STRSZ);
    object.strings =
        OBJECT_ARRAY(&object, object_offset(&object, DT_STRTAB), object.strings_size, char);
    object.soname = object_tag(&object, DT_SONAME)
                        ? object_string(&object, object_value(&object, DT_SONAME))
                        : "";
    object.preinitializers = functions_of(&object, DT_NULL, DT_PREINIT_ARRAY, DT_PREINIT_ARRAYSZ);
    object.constructors = functions_of(&object, DT_INIT, DT_INIT_ARRAY, DT_INIT_ARRAYSZ);
    object.destructors = functions_of(&object, DT_FINI, DT_FINI_ARRAY, DT_FINI_ARRAYSZ);
    object.has_text_relocations =
        object_tag(&object, DT_TEXTREL) || object_value(&object, DT_FLAGS) & DF_TEXTREL;
    return object;
}

struct survey {
    struct elf_object *_Atomic *link; /* to the first object that it has not met yet */
    bool is_late;
    unsigned batch;
};

static bool is_same(const struct elf_object *object, const struct dl_phdr_info *loaded)
{
    return object->loaded.dlpi_phdr == loaded->dlpi_phdr &&
           object->loaded.dlpi_name == loaded->dlpi_name;
}

static void drop_until(struct elf_object *_Atomic *link, const struct elf_object *kept)
{
    while (*link != kept) {
        struct elf_object *gone = *link;
        *link = gone->next;
        gone->next_unloaded = unloaded;
        unloaded = gone;
    }
}

/* The loader keeps the order of its list, and adds at the end. */
static int meet_object(struct dl_phdr_info *loaded, size_t size, void *context)
{
    (void)size;
    struct survey *survey = context;
    struct elf_object *object = *survey->link;
    while (object && !is_same(object, loaded))
        object = object->next;
    if (!object) {
        struct elf_object found = object_read(loaded);
        if (!found.dynamic && !objects)
            job_refuse("%s has a read-only dynamic section; link it without -z rodynamic",
                       object_name(&found));
        if (!found.dynamic || strcmp(found.soname, GROUP_SONAME) == 0)
            return 0;
        object = memcpy(allocate(1, sizeof found), &found, sizeof found);
        object->is_late = survey->is_late;
        object->batch = survey->batch;
        if (!object->is_late && loaded->dlpi_tls_data)
            object->thread_local_offset =
                (char *)loaded->dlpi_tls_data - (char *)__builtin_thread_pointer();
        drop_until(survey->link, NULL);
        *survey->link = object;
        objects = objects ? objects : object;
        object->role = role_of(object);
        libc_object = object->role == ROLE_LIBC ? object : libc_object;
    }
    drop_until(survey->link, object);
    survey->link = &object->next;
    return 0;
}

void objects_find(void)
{
    static struct elf_object *_Atomic first;
    static __typeof__(&dl_iterate_phdr) iterate; /* libc's own, which does not list the copies */
    iterate = iterate ? iterate : (__typeof__(iterate))dlsym(RTLD_NEXT, "dl_iterate_phdr");
    static unsigned batches;
    struct survey survey = {&first, first, batches++};
    (survey.is_late ? iterate : dl_iterate_phdr)(meet_object, &survey);
    drop_until(survey.link, NULL);
}

const struct elf_object *objects_last_unloaded(void)
{
    return unloaded;
}

static void protect_relocated_part(const struct elf_object *object, int protection)
{
    const ElfW(Phdr) *part = object_segment(object, PT_GNU_RELRO);
    if (!part)
        return;
    size_t start = page_floor(part->p_vaddr), end = page_floor(part->p_vaddr + part->p_memsz);
    mprotect(object->base + start, end - start, protection);
}

void object_unprotect(const struct elf_object *object)
{
    protect_relocated_part(object, PROT_READ | PROT_WRITE);
    for (int index = 0; object->has_text_relocations && index < object->loaded.dlpi_phnum;
         index++) {
        const ElfW(Phdr) *segment = &object->loaded.dlpi_phdr[index];
        size_t start = page_floor(segment->p_vaddr);
        if (segment->p_type == PT_LOAD && !(segment->p_flags & PF_W))
            mprotect(object->base + start, segment->p_vaddr + segment->p_memsz - start,
                     PROT_READ | PROT_WRITE | PROT_EXEC);
    }
}

void object_protect(const struct elf_object *object)
{
    protect_relocated_part(object, PROT_READ);
}

static void do_nothing(void)
{
}

static void hold_back(const struct elf_object *object, ElfW(Sxword) single_tag,
                      ElfW(Sxword) size_tag)
{
    if (object_tag(object, single_tag))
        object_tag(object, single_tag)->d_un.d_ptr =
            (uintptr_t)do_nothing - (uintptr_t)object->base;
    if (object_tag(object, size_tag))
        object_tag(object, size_tag)->d_un.d_val = 0;
}

void object_hold_back(struct elf_object *object)
{
    if (object->role != ROLE_PRIVATE || object->is_held_back)
        return;
    object->is_held_back = true;
    object_unprotect(object);
    hold_back(object, DT_INIT, DT_INIT_ARRAYSZ);
    hold_back(object, DT_FINI, DT_FINI_ARRAYSZ);
    object_protect(object);
}
