#include "process/image/image.h"

#include "core/heap/segments.h"
#include "core/job/job.h"
#include "core/memory.h"
#include "core/system/preload.h"
#include "process/image/announce.h"
#include "process/image/copies.h"
#include "process/image/executables.h"
#include "process/image/fixups.h"
#include "process/image/interfaces.h"
#include "process/image/relocations.h"
#include "process/image/stand_ins.h"
#include "process/image/symbol_table.h"

#include <dlfcn.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

typedef void constructor(int argc, char **argv, char **environment);
typedef void destructor(void);

static bool has_moved_variables;

void image_hold_back(void)
{
    FOR_EACH_OBJECT(object)
        object_hold_back(object);
}

/* A profiling tool defines MPI_Init too, but only a whole library defines PMPI_Init. */
static bool accepts(const struct executable *executable, const struct elf_object *library)
{
    if (library == executable->object || library == libc_object || object_is_stand_in(library) ||
        !(symbol_table_find(library, "PMPI_Init", NULL) ||
          symbol_table_find(library, "pshmem_init", NULL)))
        return interfaces_agree(executable, library);
    if (objects_include(TAKEOVER_LIBRARY)) {
        fprintf(stderr,
                "shmemu: the program loads another OpenSHMEM or MPI (%s), for which shmemu cannot "
                "stand in\n"
                "  help: use builds for MPICH, such as conda-forge's `mpi4py mpich`; or rebuild "
                "with shmemu's wrappers, as by `MPICC=mpicc pip install --no-binary mpi4py "
                "mpi4py`\n",
                object_name(library));
        return false;
    }
    fprintf(stderr,
            "shmemu: the program uses both shmemu and another OpenSHMEM or MPI (%s)\n"
            "  help: rebuild it, and each library of its that uses MPI, with shmemu's wrappers\n",
            object_name(library));
    return false;
}

bool image_admit(const struct executable *executable, struct elf_object *object)
{
    if (object->copies && object->copies->is_used[executable->number])
        return true;
    if (!accepts(executable, object) || (!object->copies && !copies_reserve(object)))
        return false;
    return object->copies->is_used[executable->number] = true;
}

struct ordering {
    struct executable *executable;
    struct object_list seen;
};

/* After those that it needs, of which the last comes first, as the loader has it. */
static bool add_to_order(struct ordering *ordering, struct elf_object *object)
{
    struct executable *executable = ordering->executable;
    if (object_list_has(&ordering->seen, object) ||
        (object->role != ROLE_PRIVATE && object->role != ROLE_LIBC))
        return true;
    object_list_add(&ordering->seen, object);
    bool is_executable = object == executable->object;
    if (!image_admit(executable, object))
        return false;
    for (size_t index = executable->scope.count; --index;) {
        struct elf_object *library = executable->scope.items[index];
        if ((is_executable || object_needs(object, library)) && !add_to_order(ordering, library))
            return false;
    }
    object_list_add(&executable->order, object);
    return true;
}

static bool reserve_copies(struct executable *executable)
{
    struct ordering ordering = {executable, {0}};
    bool is_done =
        add_to_order(&ordering, libc_object) && add_to_order(&ordering, executable->object);
    free(ordering.seen.items);
    return is_done;
}

static void add_segment(struct program_segments *segments, size_t start, size_t end,
                        bool is_writable)
{
    if (start < end && segments->count < MAX_SEGMENTS)
        segments->list[segments->count++] = (struct segment){start, end - start, is_writable};
}

/* The last writable segment, which has .bss, goes first. */
static void describe_segments(const struct elf_object *object, struct program_segments *segments)
{
    const ElfW(Phdr) *relro = object_segment(object, PT_GNU_RELRO);
    size_t relro_end = relro ? relro->p_vaddr + relro->p_memsz : 0;
    for (int pass = 0; pass < 2; pass++) {
        for (int index = object->loaded.dlpi_phnum - 1; index >= 0; index--) {
            const ElfW(Phdr) *segment = &object->loaded.dlpi_phdr[index];
            if (segment->p_type != PT_LOAD)
                continue;
            size_t start = segment->p_vaddr, end = start + segment->p_memsz;
            size_t split = segment->p_flags & PF_W ? relro_end : end;
            split = split < start ? start : split > end ? end : split;
            add_segment(segments, pass ? start : split, pass ? split : end, !pass);
        }
    }
}

static bool refuse_copying(const char *why)
{
    fprintf(stderr, "shmemu: %s cannot be copied for each PE: %s\n", object_name(objects), why);
    return false;
}

static bool can_be_copied(void)
{
    if (!objects->base)
        return refuse_copying("it is not position-independent; link it with oshcc, or with -pie");
    if (object_at(dlsym(RTLD_DEFAULT, "__sanitizer_print_stack_trace")) == objects)
        return refuse_copying("a sanitizer is linked into it; link it with oshcc, or with "
                              "-shared-libsan (clang) or without -static-libasan (gcc)");
    dlerror();
    return true;
}

/* The executable is a PE's, with any variable of libc's that was moved into it, such as stderr or
 * environ. So the shared objects go back to the one in the original libc. */
static void take_back_variable(const struct elf_object *object, const struct relocation *relocation)
{
    if (relocation->kind != RELOCATION_POINTER || !relocation->symbol ||
        ELF64_ST_TYPE(relocation->symbol->st_info) != STT_OBJECT ||
        object_at(*relocation->place) != objects)
        return;
    void *own = object_define(libc_object, relocation->name, NULL);
    if (!own)
        return;
    if (object == libc_object && object_has(object, relocation->symbol->st_value, 1, PF_W) &&
        own == object->base + relocation->symbol->st_value)
        memcpy(own, *relocation->place, relocation->symbol->st_size);
    *relocation->place = own;
}

static void note_moved_variable(const struct elf_object *object,
                                const struct relocation *relocation)
{
    (void)object;
    has_moved_variables |= relocation->kind == RELOCATION_COPY;
}

static void take_back_variables(void)
{
    FOR_EACH_OBJECT(shared) {
        if (shared->role == ROLE_PRIVATE)
            continue;
        object_unprotect(shared);
        object_visit_symbols(shared, take_back_variable);
        object_protect(shared);
    }
}

/* For the PEs from first to before end, which run one executable. */
static bool map_images(int first, int end)
{
    const struct executable *executable = executable_of(first);
    const struct object_list *order = &executable->order;
    for (size_t position = 0; position < order->count; position++)
        if (!copies_map(order->items[position], first, end))
            return false;
    for (int pe = first; pe < end; pe++) {
        job.pes[pe].image = copy_base(executable->object, pe);
        for (size_t position = 0; position < order->count; position++)
            if (copy_is_mapped(order->items[position], pe))
                announce_copy(order->items[position], pe);
    }
    return true;
}

bool image_prepare(void)
{
    if (job.npes > 1 && !can_be_copied())
        return false;
    FOR_EACH_EXECUTABLE(executable) {
        describe_segments(executable->object, &program_segments[executable->number]);
        if (!reserve_copies(executable))
            return false;
    }
    for (int first = 0, end = 1; first < job.npes; end++) {
        if (end < job.npes && job.pes[end].executable == job.pes[first].executable)
            continue;
        if (!map_images(first, end))
            return false;
        first = end;
    }
    FOR_EACH_EXECUTABLE(executable)
        for (size_t position = 0; position < executable->order.count; position++)
            fixups_note(executable->order.items[position], executable, RTLD_DEFAULT, RTLD_DEFAULT);
    object_visit_symbols(objects, note_moved_variable);
    if (has_moved_variables)
        take_back_variables();
    announce_changes();
    return true;
}

void image_relocate(int pe)
{
    const struct object_list *order = &executable_of(pe)->order;
    for (size_t position = 0; position < order->count; position++)
        fixups_apply(order->items[position], pe);
}

static void call_each(const struct elf_object *object, struct functions functions, char **argv,
                      char **environment)
{
    char *base = copy_base(object, this_pe->number);
    constructor *const *array = (void *)(base + functions.array);
    int argc = 0;
    while (argv[argc])
        argc++;
    if (functions.single)
        ((constructor *)(void *)(base + functions.single))(argc, argv, environment);
    for (size_t index = 0; index < functions.count; index++)
        array[index](argc, argv, environment);
}

/* The loader has run those of the original. A lone one in this process's executable is shmemu's
 * own, which has nothing more to do. */
void run_preinitializers(char **argv, char **environment)
{
    const struct elf_object *object = own_executable()->object;
    if (copy_is_mapped(object, this_pe->number) &&
        (object != objects || object->preinitializers.count > 1))
        call_each(object, object->preinitializers, argv, environment);
}

void run_constructors(const struct elf_object *object, char **argv, char **environment)
{
    call_each(object, object->constructors, argv, environment);
}

void run_destructors(const struct elf_object *object)
{
    char *base = copy_base(object, this_pe->number);
    destructor *const *array = (void *)(base + object->destructors.array);
    for (size_t index = object->destructors.count; index--;)
        array[index]();
    if (object->destructors.single)
        ((destructor *)(void *)(base + object->destructors.single))();
}
