/* Says what an address is. Each describe_ function completes "0x7ffd3a10 is ...", or prints nothing
 * and returns false if the address is not of its sort. */
#include "core/findings/finding.h"
#include "core/findings/finding_stream.h"
#include "core/heap/heap.h"
#include "core/heap/partition.h"
#include "core/heap/private_blocks.h"
#include "core/symbols/symbols.h"
#include "core/system/os.h"

#include <stdlib.h>
#include <string.h>
#include <utlist.h>

/* An index or a member's offset, added to a null pointer, stays below this. */
enum { NEAR_NULL = 1 << 20 };

static void print_declaration(FILE *out, const struct variable *variable)
{
    fprintf(out, " (%zu byte%s", variable->size, variable->size == 1 ? "" : "s");
    if (variable->file)
        fprintf(out, ", declared at %s:%d", variable->file, variable->line);
    fputc(')', out);
}

static void print_heap_block(FILE *out, size_t offset)
{
    struct heap_block block;
    if (!partitions.allocator || !heap_find(partitions.allocator, offset, &block)) {
        fprintf(out, "byte %zu of the symmetric heap, in no allocated block", offset);
        return;
    }
    size_t byte = offset - block.offset;
    if (byte == 0)
        fputs("the start of", out);
    else if (byte < block.size)
        fprintf(out, "byte %zu of", byte);
    else if (byte == block.size)
        fputs("just past the end of", out);
    else
        fprintf(out, "%zu bytes past the end of", byte - block.size);
    fprintf(out, " a block of %zu bytes, allocated at ", block.size);
    symbols_print_line(out, block.allocated_by.return_address);
    if (block.is_freed) {
        fputs(" and freed at ", out);
        symbols_print_line(out, block.freed_by.return_address);
    }
}

static bool describe_loaded(FILE *out, const void *address)
{
    struct module_place module;
    if (!symbols_module_of(address, &module) || module.is_thread_local)
        return false;
    size_t byte;
    const struct variable *variable = symbols_variable_of(address, &byte);
    if (variable) {
        variable_print_element(out, variable, byte);
        fputs(module.is_writable ? ", in a global variable" : ", in read-only data", out);
    } else {
        fputs(module.is_writable ? "among the global variables"
                                 : "in read-only data, such as a string literal",
              out);
    }
    if (module.library)
        fprintf(out, " of the shared library %s", module.library);
    if (variable)
        print_declaration(out, variable);
    if (module.library && !job_is_mpi_alone())
        fputs("\nonly the executable's own globals are symmetric", out);
    return true;
}

static bool describe_symmetric(FILE *out, const void *address)
{
    struct place place = place_of(address);
    if (place.area == PLACE_NOWHERE)
        return false;
    if (this_thread && place.pe != this_pe->number)
        fprintf(out, "in PE %d's memory: %sa pointer received from another PE\nthere it is ",
                place.pe, job_is_mpi_alone() ? "" : "a result of shmem_ptr, or ");
    if (place.area == PLACE_HEAP)
        print_heap_block(out, place.offset);
    else if (!describe_loaded(out, address))
        fputs("among the global variables", out);
    return true;
}

static bool describe_thread_local(FILE *out, const void *address)
{
    struct module_place module;
    if (!symbols_module_of(address, &module) || !module.is_thread_local)
        return false;
    fputs("in a thread-local variable", out);
    return true;
}

static bool is_on_stack_of(const struct thread *thread, const void *address)
{
    return thread->kernel_id && (uintptr_t)address - (uintptr_t)thread->stack < thread->stack_size;
}

/* The PE of the thread whose stack holds the address, or -1. */
static int owner_of_stack(const void *address)
{
    if (this_thread && is_on_stack_of(this_thread, address))
        return this_pe->number;
    int owner = -1;
    const struct thread *thread;
    pthread_mutex_lock(&job.threads_lock);
    DL_FOREACH(job.threads, thread)
        if (is_on_stack_of(thread, address))
            owner = thread->pe->number;
    pthread_mutex_unlock(&job.threads_lock);
    return owner;
}

static bool points_into_symmetric_heap(const struct variable *local)
{
    const void *value = NULL;
    if (local->size == sizeof value)
        memcpy(&value, (const void *)local->offset, sizeof value);
    return place_of(value).area == PLACE_HEAP;
}

static bool describe_stack(FILE *out, const void *address)
{
    int owner = owner_of_stack(address);
    if (owner < 0)
        return false;
    if (owner != this_pe->number) {
        fprintf(out, "on PE %d's stack", owner);
        return true;
    }
    fputs("on the PE's stack", out);
    struct variable local;
    size_t byte;
    const char *function;
    if (symbols_local_of(address, &local, &byte, &function)) {
        fprintf(out, ": %s, a local variable of %s()", local.name, function);
        print_declaration(out, &local);
        if (byte == 0 && points_into_symmetric_heap(&local))
            fprintf(out, "\n%s points to symmetric memory: pass %s, not &%s", local.name,
                    local.name, local.name);
    }
    return true;
}

static bool describe_private_block(FILE *out, const void *address)
{
    struct private_block block;
    if (!private_block_find(address, &block))
        return false;
    fprintf(out, "in private memory: byte %td of a block of %zu bytes, ",
            (const char *)address - block.start, block.size);
    const struct location *location = symbols_locate(block.allocated_at);
    if (location->file || !location->function) {
        fputs("allocated at ", out);
        symbols_print_line(out, block.allocated_at);
    } else {
        fprintf(out, "allocated by %s", location->function);
    }
    return true;
}

static void describe(FILE *out, const void *address)
{
    if (describe_symmetric(out, address) || describe_thread_local(out, address) ||
        describe_stack(out, address) || describe_loaded(out, address) ||
        describe_private_block(out, address))
        return;
    if (os_is_mapped(address))
        fputs("in private memory, such as malloc or new returns", out);
    else if ((uintptr_t)address < NEAR_NULL)
        fputs("a null pointer plus an offset, or a number used as a pointer", out);
    else
        fputs("not in any memory: the pointer is uninitialized, stale or far out of bounds", out);
}

void finding_address(struct finding *finding, const void *address)
{
    if (!address) {
        finding_detail(finding, "the address is a null pointer");
        return;
    }
    struct text_stream stream;
    describe(text_begin(&stream), address);
    char *text = text_end(&stream);
    finding_detail(finding, "%p is %s", address, text);
    free(text);
}
