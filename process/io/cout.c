#include "process/io/cout.h"

#include "core/heap/segments.h"
#include "process/image/copies.h"
#include "process/image/executables.h"
#include "process/start.h"

/* How a std::streambuf begins, and where a std::ostream points to its own. Both are part of
 * libstdc++'s binary interface. */
struct streambuf {
    const void *methods;
    const char *input_start, *input_next, *input_end, *output_start, *output_next, *output_end;
};
enum { BUFFER_POINTER_OFFSET = 240 };

/* The originals, by executable: the buffer if libstdc++ is linked in, and otherwise the stream. */
static const struct streambuf *_Atomic linked_buffers[MAX_EXECUTABLES];
static const char *streams[MAX_EXECUTABLES];

void shmemu_process_note_cout(const void *buffer)
{
    linked_buffers[this_pe->executable] = original_of(buffer);
}

void cout_prepare(void)
{
    FOR_EACH_EXECUTABLE(executable)
        if (objects_include("libstdc++."))
            streams[executable->number] = executable_define(executable, NULL, "_ZSt4cout", NULL);
}

/* The program may have given the stream another buffer, whose text is not for the output. */
static struct streambuf *buffer_of(int pe)
{
    const struct streambuf *linked_buffer = linked_buffers[job.pes[pe].executable];
    const char *stream = streams[job.pes[pe].executable];
    if (linked_buffer || !stream)
        return linked_buffer ? copy_of(linked_buffer, pe) : NULL;
    struct streambuf *buffer = *(struct streambuf **)copy_of(stream + BUFFER_POINTER_OFFSET, pe);
    const struct elf_object *home = object_at(original_of(buffer));
    return home && object_is_named(home, "libstdc++.") ? buffer : NULL;
}

struct cout_text cout_pending(int pe)
{
    const struct streambuf *buffer = buffer_of(pe);
    struct streambuf seen = buffer ? *buffer : (struct streambuf){0};
    if (!seen.output_start || seen.output_next < seen.output_start)
        return (struct cout_text){0};
    return (struct cout_text){seen.output_start, (size_t)(seen.output_next - seen.output_start),
                              (size_t)(seen.output_end - seen.output_start)};
}

void cout_discard(int pe)
{
    struct streambuf *buffer = buffer_of(pe);
    buffer->output_next = buffer->output_start;
}
