#include "core/interpreter/cpython.h"

#include "core/memory.h"

#include <fnmatch.h>
#include <stdlib.h>
#include <string.h>

/* In bytes, as offsetof gives them with each version's internal headers. */
static const struct cpython_layout {
    const char *version;
    int thread_frame;
    int c_frame_frame; /* if the first leads to a _PyCFrame; else -1 */
    int frame_previous, frame_code, frame_instruction;
    int code_path, code_name;
    int code_instructions; /* where no exported function gives a frame's line; else 0 */
} layouts[] = {
    {"3.9.", 24, -1, 24, 32, 104, 104, 112, 0},  {"3.10.", 24, -1, 24, 32, 96, 104, 112, 0},
    {"3.11.", 56, 8, 48, 32, 56, 112, 120, 184}, {"3.12.", 56, 0, 8, 0, 56, 112, 120, 0},
    {"3.13.", 72, -1, 8, 0, 56, 112, 120, 0},    {"3.14.", 72, -1, 8, 0, 56, 112, 120, 0},
    {"3.15.", 72, -1, 8, 0, 56, 112, 120, 0},
};

/* The same in all of those, unless the build is free-threaded or traces references. */
enum { OBJECT_TYPE = 8, TYPE_DEALLOC = 48 };

/* Since 3.14 a frame's references carry tags. */
enum { REFERENCE_TAGS = 3 };

typedef void deallocator(void *object);
typedef int audit_hook(const char *event, void *arguments, void *context);

struct cpython {
    const struct cpython_layout *layout; /* NULL for an unknown one */
    char *code_type, *string_type;
    int (*is_initialized)(void);
    const char *(*own_thread)(void);
    int (*frame_line)(const void *frame);
    int (*code_line)(const void *code, int offset);
    ssize_t (*string_length)(const void *string);
    uint32_t (*string_character)(const void *string, ssize_t index);

    int (*add_pending_call)(int (*function)(void *), void *argument);
    int (*add_audit_hook)(audit_hook *hook, void *context);
    void *(*get_frame)(void);
    void (*clear_error)(void);
    void (*_Atomic exception_handler)(void);

    deallocator *_Atomic free_code;
    _Atomic uint32_t freed_code;
    struct cpython *next;
};

static struct cpython *_Atomic all;

static const char *pointer_at(const char *object, int offset)
{
    const char *pointer;
    memcpy(&pointer, object + offset, sizeof pointer);
    return pointer;
}

/* Alpha and beta releases, as in "3.15.0a1", may differ from the final one. */
static const struct cpython_layout *layout_for(const char *version)
{
    for (const struct cpython_layout *each = layouts; each < layouts + COUNT_OF(layouts); each++) {
        size_t length = strlen(each->version);
        if (strncmp(version, each->version, length) == 0)
            return fnmatch("0[ab]*", version + length, 0) == 0 ? NULL : each;
    }
    return NULL;
}

static void find_frame_readers(struct cpython *python, int pe)
{
    void *(*find)(int, const char *) = job.program->find_symbol;
    const char *(*get_version)(void) = find(pe, "Py_GetVersion");
    python->code_type = find(pe, "PyCode_Type");
    python->string_type = find(pe, "PyUnicode_Type");
    python->own_thread = find(pe, "PyGILState_GetThisThreadState");
    python->code_line = find(pe, "PyCode_Addr2Line");
    python->string_length = find(pe, "PyUnicode_GetLength");
    python->string_character = find(pe, "PyUnicode_ReadChar");
    python->frame_line = find(pe, "PyUnstable_InterpreterFrame_GetLine");
    if (!python->frame_line)
        python->frame_line = find(pe, "PyFrame_GetLineNumber");
    if (get_version && python->code_type && python->string_type && python->own_thread &&
        python->code_line && python->string_length && python->string_character &&
        python->frame_line && pointer_at(python->code_type, OBJECT_TYPE) == find(pe, "PyType_Type"))
        python->layout = layout_for(get_version());
}

struct cpython *cpython_of(struct pe *pe)
{
    void *(*find)(int, const char *) = job.program->find_symbol;
    if (pe->python || !find)
        return pe->python;
    struct cpython found = {.is_initialized = find(pe->number, "Py_IsInitialized")};
    if (!found.is_initialized)
        return NULL;
    found.add_pending_call = find(pe->number, "Py_AddPendingCall");
    found.add_audit_hook = find(pe->number, "PySys_AddAuditHook");
    found.get_frame = find(pe->number, "PyEval_GetFrame");
    found.clear_error = find(pe->number, "PyErr_Clear");
    find_frame_readers(&found, pe->number);

    struct cpython *python = memcpy(allocate(1, sizeof found), &found, sizeof found);
    python->next = all;
    while (!atomic_compare_exchange_weak(&all, &python->next, python))
        continue;
    atomic_compare_exchange_strong(&pe->python, &(struct cpython *){NULL}, python);
    return pe->python;
}

bool cpython_is_running(const struct cpython *python)
{
    return python->is_initialized();
}

const void *cpython_address(const struct cpython *python)
{
    return (const void *)python->is_initialized;
}

/* It goes by the type, since the thread may be a forked child's. */
static void count_and_free_code(void *code)
{
    struct cpython *python = all;
    while (python->code_type != pointer_at(code, OBJECT_TYPE) || !python->free_code)
        python = python->next;
    python->freed_code++;
    python->free_code(code);
}

const _Atomic uint32_t *cpython_count_freed_code(struct cpython *python)
{
    if (python->layout) {
        deallocator *_Atomic *slot = (void *)(python->code_type + TYPE_DEALLOC);
        if (atomic_compare_exchange_strong(&python->free_code, &(deallocator *){NULL}, *slot))
            *slot = count_and_free_code;
    }
    return &python->freed_code;
}

/* Under a frame, it is some library that prints an exception and goes on. */
static int audit(const char *event, void *arguments, void *context)
{
    (void)arguments;
    const struct cpython *python = context;
    if (strcmp(event, "sys.excepthook") == 0 && !python->get_frame())
        python->exception_handler();
    return 0;
}

/* As a pending call it holds the GIL. */
static int add_hook(void *context)
{
    const struct cpython *python = context;
    if (python->add_audit_hook(audit, context) != 0)
        python->clear_error();
    return 0;
}

void cpython_on_uncaught_exception(struct cpython *python, void (*handler)(void))
{
    if (python->add_pending_call && python->add_audit_hook && python->get_frame &&
        python->clear_error && !atomic_exchange(&python->exception_handler, handler))
        python->add_pending_call(add_hook, python);
}

/* The frames by which C enters the interpreter have no code. */
static bool read_frame(const struct cpython *python, const char *address,
                       struct python_frame *frame)
{
    const struct cpython_layout *layout = python->layout;
    for (; address; address = pointer_at(address, layout->frame_previous)) {
        const char *code = (const char *)((uintptr_t)pointer_at(address, layout->frame_code) &
                                          ~(uintptr_t)REFERENCE_TAGS);
        if (code && pointer_at(code, OBJECT_TYPE) == python->code_type) {
            *frame = (struct python_frame){
                address, code, (uintptr_t)pointer_at(address, layout->frame_instruction)};
            return true;
        }
    }
    return false;
}

/* An interpreter that is shutting down frees the states of its daemon threads. */
bool cpython_innermost_frame(const struct cpython *python, struct python_frame *frame)
{
    const struct cpython_layout *layout = python->layout;
    const char *thread = layout && python->is_initialized() ? python->own_thread() : NULL;
    const char *address = thread ? pointer_at(thread, layout->thread_frame) : NULL;
    if (address && layout->c_frame_frame >= 0)
        address = pointer_at(address, layout->c_frame_frame);
    return read_frame(python, address, frame);
}

bool cpython_move_to_caller(const struct cpython *python, struct python_frame *frame)
{
    return read_frame(python, pointer_at(frame->address, python->layout->frame_previous), frame);
}

int cpython_line(const struct cpython *python, const struct python_frame *frame)
{
    int start = python->layout->code_instructions;
    if (!start)
        return python->frame_line(frame->address);
    return python->code_line(frame->code,
                             (int)(frame->instruction - (uintptr_t)frame->code) - start);
}

/* Python keeps the bytes of a file's name that are not UTF-8 as surrogates. */
static size_t encode(uint32_t character, char *bytes)
{
    static const unsigned char leads[] = {0, 0, 0xc0, 0xe0, 0xf0};
    if (character < 0x80 || (character >= 0xdc80 && character <= 0xdcff)) {
        *bytes = (char)character;
        return 1;
    }
    size_t length = character < 0x800 ? 2 : character < 0x10000 ? 3 : 4;
    for (size_t index = length; --index; character >>= 6)
        bytes[index] = (char)(0x80 | (character & 0x3f));
    *bytes = (char)(leads[length] | character);
    return length;
}

/* PyUnicode_AsUTF8 would allocate. */
static size_t copy_string(const struct cpython *python, const char *string, char *text, size_t room)
{
    enum { LONGEST_CHARACTER = 4 };
    if (!room || pointer_at(string, OBJECT_TYPE) != python->string_type)
        return 0;
    size_t used = 0;
    for (ssize_t index = 0, length = python->string_length(string); index < length; index++) {
        if (used + LONGEST_CHARACTER >= room)
            return 0;
        used += encode(python->string_character(string, index), text + used);
    }
    text[used] = '\0';
    return strlen(text) + 1;
}

size_t cpython_path(const struct cpython *python, const struct python_frame *frame, char *text,
                    size_t room)
{
    return copy_string(python, pointer_at(frame->code, python->layout->code_path), text, room);
}

size_t cpython_function(const struct cpython *python, const struct python_frame *frame, char *text,
                        size_t room)
{
    return copy_string(python, pointer_at(frame->code, python->layout->code_name), text, room);
}
