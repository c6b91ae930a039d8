#include "process/image/thread_locals.h"

#include "core/memory.h"
#include "core/system/preload.h"
#include "process/cpu.h"

#include <pthread.h>
#include <string.h>
#include <sys/param.h>

static size_t alignment_of(const ElfW(Phdr) * segment)
{
    return MAX(segment->p_align, 1);
}

/* As the linker has assumed. The block is as far from aligned as its template is. */
static ptrdiff_t offset_for(const ElfW(Phdr) * segment)
{
    size_t alignment = alignment_of(segment), skew = segment->p_vaddr & (alignment - 1);
    if (CPU_THREAD_HEADER_SIZE)
        return (ptrdiff_t)(round_up(CPU_THREAD_HEADER_SIZE - skew, alignment) + skew);
    return -(ptrdiff_t)(round_up(segment->p_memsz + skew, alignment) - skew);
}

size_t thread_locals_extent(const struct elf_object *executable)
{
    const ElfW(Phdr) *segment = object_segment(executable, PT_TLS);
    if (!segment)
        return 0;
    ptrdiff_t offset = offset_for(segment);
    return offset < 0 ? (size_t)-offset : (size_t)offset + segment->p_memsz;
}

bool thread_locals_place(struct elf_object *guest)
{
    const ElfW(Phdr) *own = object_segment(guest, PT_TLS);
    if (!own || !own->p_memsz)
        return true;
    ptrdiff_t start = offset_for(own), end = start + (ptrdiff_t)own->p_memsz;
    size_t alignment = CPU_THREAD_POINTER_ALIGNMENT;
    FOR_EACH_OBJECT(object) {
        const ElfW(Phdr) *other = object->is_late ? NULL : object_segment(object, PT_TLS);
        if (!other)
            continue;
        alignment = MAX(alignment, alignment_of(other));
        ptrdiff_t taken = object->thread_local_offset;
        bool is_free = object == objects || object_is_named(object, SENTRY_LIBRARY);
        if (!is_free && taken < end && start < taken + (ptrdiff_t)other->p_memsz)
            return false;
    }
    guest->thread_local_offset = start;
    return alignment_of(own) <= alignment;
}

void *thread_local_address(const struct elf_object *object, size_t offset)
{
    return __tls_get_addr(&(struct tls_index){object->loaded.dlpi_tls_modid, offset});
}

/* Those are at the end of a thread's stack, and the others come from malloc. */
bool thread_locals_are_static(const struct elf_object *object)
{
    pthread_attr_t attributes;
    void *stack;
    size_t size;
    if (pthread_getattr_np(pthread_self(), &attributes) != 0)
        return false;
    pthread_attr_getstack(&attributes, &stack, &size);
    pthread_attr_destroy(&attributes);
    return (uintptr_t)thread_local_address(object, 0) - (uintptr_t)stack < size;
}

void thread_locals_renew(const struct elf_object *object, char *block)
{
    const ElfW(Phdr) *template = object_segment(object, PT_TLS);
    memset(mempcpy(block, object->base + template->p_vaddr, template->p_filesz), 0,
           template->p_memsz - template->p_filesz);
}

/* The loader takes the guest for a library, and gives it a block elsewhere. Libraries and debuggers
 * find that through the thread's vector, so the vector is made to lead to the fixed place. */
void thread_locals_begin(const struct elf_object *guest)
{
    if (!guest->thread_local_offset)
        return;
    thread_local_address(guest, 0); /* which brings the vector up to date */
    *cpu_thread_block(guest->loaded.dlpi_tls_modid) =
        (char *)__builtin_thread_pointer() + guest->thread_local_offset;
    thread_locals_renew(guest, thread_local_address(guest, 0));
}
