#include "process/image/image.h"

#include "core/heap/segments.h"
#include "core/job/job.h"
#include "core/memory.h"
#include "core/system/preload.h"
#include "process/image/announce.h"
#include "process/image/copies.h"
#include "process/image/fixups.h"
#include "process/image/interfaces.h"
#include "process/image/relocations.h"
#include "process/image/stand_ins.h"

#include <dlfcn.h>
#include <stdio.h>
#include <string.h>

typedef void constructor(int argc, char **argv, char **environment);
typedef void destructor(void);

static struct elf_object **order;
static int order_count;
static bool has_moved_variables;

void image_hold_back(void)
{
    FOR_EACH_OBJECT(object)
        object_hold_back(object);
}

int image_object_count(void)
{
    return order_count;
}

const struct elf_object *image_object(int position)
{
    return order[position];
}

/* A profiling tool defines MPI_Init too, but only a whole library defines PMPI_Init. */
bool image_accepts(const struct elf_object *library)
{
    if (library == objects || library == libc_object || object_is_stand_in(library) ||
        !(object_define(library, "PMPI_Init", NULL) || object_define(library, "pshmem_init", NULL)))
        return interfaces_agree(library);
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

static bool add_to_order(struct elf_object *object);

/* The last first, as the loader has it. */
static bool add_needed(const struct elf_object *object, struct elf_object *library)
{
    if (!library)
        return true;
    return add_needed(object, library->next) &&
           ((object != objects && !object_needs(object, library)) || add_to_order(library));
}

static bool add_to_order(struct elf_object *object)
{
    if (object->copies || (object->role != ROLE_PRIVATE && object->role != ROLE_LIBC))
        return true;
    if (!image_accepts(object) || !copies_reserve(object) || !add_needed(object, objects->next))
        return false;
    order = reallocate(order, (size_t)order_count + 1, sizeof *order);
    order[order_count++] = object;
    return true;
}

static void add_segment(size_t start, size_t end, bool is_writable)
{
    if (start < end && program_segments.count < MAX_SEGMENTS)
        program_segments.list[program_segments.count++] =
            (struct segment){start, end - start, is_writable};
}

/* The last writable segment, which has .bss, goes first. */
static void describe_executable(void)
{
    const ElfW(Phdr) *relro = object_segment(objects, PT_GNU_RELRO);
    size_t relro_end = relro ? relro->p_vaddr + relro->p_memsz : 0;
    for (int pass = 0; pass < 2; pass++) {
        for (int index = objects->loaded.dlpi_phnum - 1; index >= 0; index--) {
            const ElfW(Phdr) *segment = &objects->loaded.dlpi_phdr[index];
            if (segment->p_type != PT_LOAD)
                continue;
            size_t start = segment->p_vaddr, end = start + segment->p_memsz;
            size_t split = segment->p_flags & PF_W ? relro_end : end;
            split = split < start ? start : split > end ? end : split;
            add_segment(pass ? start : split, pass ? split : end, !pass);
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

/* The executable is PE 0's, with any variable of libc's that was moved into it, such as stderr or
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

bool image_prepare(void)
{
    describe_executable();
    if ((job.npes > 1 && !can_be_copied()) || !add_to_order(libc_object) || !add_to_order(objects))
        return false;
    for (int position = 0; position < order_count; position++)
        if (!copies_map(order[position], 0, job.npes))
            return false;
    for (int position = 0; position < order_count; position++)
        fixups_note(order[position], RTLD_DEFAULT, RTLD_DEFAULT);
    object_visit_symbols(objects, note_moved_variable);
    if (has_moved_variables)
        take_back_variables();
    for (int pe = 0; pe < job.npes; pe++) {
        job.pes[pe].image = copy_base(objects, pe);
        for (int position = 0; position < order_count; position++)
            if (copy_is_mapped(order[position], pe))
                announce_copy(order[position], pe);
    }
    announce_changes();
    return true;
}

void image_relocate(int pe)
{
    for (int position = 0; position < order_count; position++)
        fixups_apply(order[position], pe);
}

void run_constructors(const struct elf_object *object, char **argv, char **environment)
{
    char *base = copy_base(object, this_pe->number);
    constructor *const *array = (void *)(base + object->constructors.array);
    int argc = 0;
    while (argv[argc])
        argc++;
    if (object->constructors.single)
        ((constructor *)(void *)(base + object->constructors.single))(argc, argv, environment);
    for (size_t index = 0; index < object->constructors.count; index++)
        array[index](argc, argv, environment);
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
