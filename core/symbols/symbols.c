/* Asks the reader of debug information, one thread at a time, and remembers its answers. */
#include "core/symbols/symbols.h"

#include "core/heap/segments.h"
#include "core/interpreter/sites.h"
#include "core/interpreter/stubs.h"
#include "core/interpreter/traceback.h"
#include "core/job/job.h"
#include "core/memory.h"
#include "core/symbols/authorship.h"
#include "core/symbols/errand.h"
#include "core/symbols/fortran_flags.h"
#include "core/symbols/modules.h"
#include "core/symbols/reader.h"
#include "core/symbols/statement.h"

#include <errno.h>
#include <execinfo.h>
#include <pthread.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>
#include <uthash.h>

enum { DEEPEST_CALLER = 96 };

struct known_location {
    size_t offset;
    struct location location;
    bool has_read_locals;
    struct local *locals;
    size_t local_count;
    UT_hash_handle hh;
};

struct known_file {
    const char *path;
    struct debug_file *debug; /* NULL if it cannot be read */
    struct known_location *locations;
    bool has_read_variables;
    const struct variable *variables;
    size_t variable_count;
    UT_hash_handle hh;
};

static pthread_once_t reader_once = PTHREAD_ONCE_INIT;
static const struct debug_reader *reader; /* NULL if the plugin is missing */

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static struct known_file *files;

static void load_reader(void)
{
    reader = debug_reader_load();
}

static void begin_asking(void)
{
    pthread_once(&reader_once, load_reader);
    pthread_mutex_lock(&lock);
}

static void end_asking(void)
{
    pthread_mutex_unlock(&lock);
}

static struct known_file *file_at(const char *path)
{
    struct known_file *file;
    HASH_FIND_PTR(files, &path, file);
    if (!file) {
        file = allocate(1, sizeof *file);
        file->path = path;
        if (reader)
            file->debug = reader->open(path);
        HASH_ADD_PTR(files, path, file);
    }
    return file;
}

static bool is_runtime(const struct loaded_address *loaded)
{
    struct loaded_address own;
    return !loaded->is_in_program && modules_find(&lock, &own) && own.path == loaded->path;
}

static struct known_location *location_of(const struct loaded_address *loaded)
{
    struct known_file *file = file_at(loaded->path);
    struct known_location *known;
    HASH_FIND(hh, file->locations, &loaded->offset, sizeof loaded->offset, known);
    if (known)
        return known;

    known = allocate(1, sizeof *known);
    known->offset = loaded->offset;
    known->location = (struct location){
        .module =
            loaded->path == program_path ? program_invocation_short_name : basename(loaded->path),
        .module_offset = loaded->offset,
        .is_in_program = loaded->is_in_program,
        .is_in_runtime = is_runtime(loaded),
    };
    if (file->debug)
        reader->locate(file->debug, loaded->offset, &known->location);
    judge_authorship(&known->location, loaded->path);
    move_to_statement_start(&known->location);
    HASH_ADD(hh, file->locations, offset, sizeof known->offset, known);
    return known;
}

static const struct location *locate_native(const void *return_address)
{
    static const struct location unknown;
    const struct location *location = &unknown;
    struct loaded_address loaded;
    /* The return address itself may belong to the next line. */
    if (modules_find((const void *)((uintptr_t)return_address - 1), &loaded))
        location = &location_of(&loaded)->location;
    while (location->inlined_into && !location->is_users)
        location = location->inlined_into;
    return location;
}

/* If the user's own C code is in between, it comes first, as if it were inlined into the script. */
static const struct location *locate_in_script(const struct script_site *site, size_t index)
{
    static struct location **locations;
    if (!locations)
        locations = allocate(SITE_STUBS, sizeof *locations);
    struct location **next = &locations[index];
    if (*next)
        return *next;
    const struct location *native = site->caller ? locate_native(site->caller) : NULL;
    for (; native && native->file; native = native->inlined_into) {
        *next = memcpy(allocate(1, sizeof *native), native, sizeof *native);
        next = &(*next)->inlined_into;
    }
    const char *file = site->path ? basename(site->path) : NULL;
    *next = allocate(1, sizeof **next);
    **next = (struct location){site->path,
                               file,
                               site->line,
                               site->function,
                               .module = file ? file : "the script's end",
                               .is_users = true,
                               .is_in_script = true};
    return locations[index];
}

const struct location *symbols_locate(const void *return_address)
{
    const struct script_site *site = script_site_at(return_address);
    begin_asking();
    const struct location *location =
        site ? locate_in_script(site, site_stub_at(return_address)) : locate_native(return_address);
    end_asking();
    return location;
}

static const void *users_line_in_script(const void *otherwise)
{
    const struct cpython *python = this_thread ? cpython_of(this_pe) : NULL;
    if (!python)
        return otherwise;
    struct traceback *traceback = allocate(1, sizeof *traceback);
    void *sites[MOST_SCRIPT_FRAMES];
    traceback_capture(python, traceback);
    int count = traceback_sites(traceback, sites);
    free(traceback);
    return count ? sites[0] : otherwise;
}

const void *symbols_users_caller(const void *return_address)
{
    const struct location *location = symbols_locate(return_address);
    if (location->is_users || !location->module)
        return return_address;
    void *frames[DEEPEST_CALLER];
    load_unwinder();
    int count = backtrace(frames, DEEPEST_CALLER), index = 0;
    while (index < count && frames[index] != return_address)
        index++;
    while (index < count && !symbols_locate(frames[index])->file)
        index++;
    return index < count ? frames[index] : users_line_in_script(return_address);
}

bool symbols_call_may_name(const void *return_address, const char *name)
{
    char *statement = statement_text(symbols_locate(return_address));
    bool may_name = !*statement || statement_names(statement, name);
    free(statement);
    return may_name;
}

bool symbols_callers_may_name(const char *name)
{
    void *frames[DEEPEST_CALLER];
    load_unwinder();
    bool has_text = false, is_named = false;
    for (int index = backtrace(frames, DEEPEST_CALLER); !is_named && index--;) {
        char *statement = statement_text(symbols_locate(frames[index]));
        has_text |= *statement != '\0';
        is_named = statement_names(statement, name);
        free(statement);
    }
    return is_named || !has_text;
}

static const struct known_file *with_variables(struct known_file *file)
{
    if (file->debug && !file->has_read_variables)
        file->variables = reader->variables(file->debug, &file->variable_count);
    file->has_read_variables = true;
    return file;
}

static int compare_with_variable(const void *key, const void *element)
{
    const struct variable *variable = element;
    size_t offset = *(const size_t *)key;
    return offset < variable->offset ? -1 : offset - variable->offset >= variable->size;
}

static const struct variable *variable_in(const struct known_file *file, size_t offset)
{
    if (!file->variable_count)
        return NULL;
    return bsearch(&offset, file->variables, file->variable_count, sizeof *file->variables,
                   compare_with_variable);
}

const struct variable *symbols_variable_at(int executable, size_t image_offset)
{
    static _Atomic(const struct known_file *) known[MAX_EXECUTABLES];
    if (!known[executable]) {
        begin_asking();
        known[executable] = with_variables(file_at(modules_executable_path(executable)));
        end_asking();
    }
    return variable_in(known[executable], image_offset);
}

void symbols_read_variables(void)
{
    for (int executable = 0; executable < job.executable_count; executable++)
        symbols_variable_at(executable, 0);
}

const struct variable *symbols_variable_of(const void *address, size_t *byte)
{
    const struct variable *variable = NULL;
    struct loaded_address loaded;
    begin_asking();
    if (modules_find(address, &loaded) || modules_find_thread_local(address, &loaded))
        variable = variable_in(with_variables(file_at(loaded.path)), loaded.offset);
    end_asking();
    if (variable)
        *byte = loaded.offset - variable->offset;
    return variable;
}

bool symbols_module_of(const void *address, struct module_place *place)
{
    struct loaded_address loaded;
    begin_asking();
    bool is_found = modules_find(address, &loaded) || modules_find_thread_local(address, &loaded);
    end_asking();
    if (is_found)
        *place = (struct module_place){loaded.is_in_program ? NULL : basename(loaded.path),
                                       loaded.is_writable, loaded.offset >= THREAD_LOCAL_OFFSET};
    return is_found;
}

bool symbols_frame_holding(const void *address, struct stack_frame *frame)
{
    pthread_once(&reader_once, load_reader);
    return reader && reader->frame_of(address, NULL, frame);
}

bool symbols_frame_of_call(const void *return_address, struct stack_frame *frame)
{
    pthread_once(&reader_once, load_reader);
    return reader && return_address && reader->frame_of(NULL, return_address, frame);
}

static void read_locals(struct debug_file *file, struct known_location *known)
{
    known->has_read_locals = true;
    known->locals = reader->locals(file, known->offset, &known->local_count);
    char *statement = known->local_count ? statement_text(&known->location) : NULL;
    for (size_t index = 0; index < known->local_count; index++)
        known->locals[index].is_named =
            statement_names(statement, known->locals[index].variable.name);
    free(statement);
}

const struct local *symbols_locals_of(const struct stack_frame *frame, size_t *count)
{
    static const struct local none[1];
    struct known_location *known = NULL;
    struct loaded_address code;
    begin_asking();
    /* Reading the library's own debug information would take longer than a small job. */
    if (modules_find((const char *)frame->return_address - 1, &code) && !is_runtime(&code) &&
        file_at(code.path)->debug)
        known = location_of(&code);
    if (known && !known->has_read_locals)
        read_locals(file_at(code.path)->debug, known);
    end_asking();
    *count = known ? known->local_count : 0;
    return *count ? known->locals : none;
}

/* 0 if the slot is outside the frame. */
static uintptr_t word_in(const struct stack_frame *frame, struct frame_slot slot)
{
    uintptr_t place = frame->bases[slot.base] + slot.offset, word = 0;
    if (place >= frame->bottom && place + sizeof word <= frame->bases[FRAME_TOP])
        memcpy(&word, (const void *)place, sizeof word);
    return word;
}

size_t local_extent(const struct local *local, const struct stack_frame *frame, uintptr_t *start)
{
    const struct varying_array *array = &local->varying;
    *start = local_address(local, frame);
    /* Before an array's declaration is reached, its words hold anything. */
    if (!array->unit || !local->is_named)
        return local->variable.size;
    *start = word_in(frame, (struct frame_slot){local->base, local->variable.offset});
    size_t size = array->unit;
    for (size_t index = 0; index < array->dimensions; index++)
        size *= word_in(frame, array->last_indices[index]) + 1;
    uintptr_t top = frame->bases[FRAME_TOP];
    return *start >= frame->bottom && *start <= top && size <= top - *start ? size : 0;
}

bool symbols_local_of(const void *address, struct variable *variable, size_t *byte,
                      const char **function)
{
    struct stack_frame frame;
    if (!symbols_frame_holding(address, &frame))
        return false;
    size_t count;
    const struct local *locals = symbols_locals_of(&frame, &count), *best = NULL;
    uintptr_t start;
    for (const struct local *local = locals; local < locals + count; local++) {
        size_t size = local_extent(local, &frame, &start);
        if (!local->is_in_register && (uintptr_t)address - start < size &&
            (!best || best->is_only_value || (local->is_named && !local->is_only_value)))
            best = local;
    }
    if (!best)
        return false;
    begin_asking();
    *variable = best->variable;
    end_asking();
    variable->size = local_extent(best, &frame, &start);
    variable->offset = start;
    *function = best->function;
    *byte = (uintptr_t)address - variable->offset;
    return true;
}

/* NULL if there is none for the call. */
static struct debug_file *debug_file_of(const void *return_address, struct loaded_address *code)
{
    return modules_find((const char *)return_address - 1, code) ? file_at(code->path)->debug : NULL;
}

const char *symbols_producer(const void *return_address)
{
    struct loaded_address code;
    begin_asking();
    struct debug_file *file = debug_file_of(return_address, &code);
    const char *producer = file ? reader->producer(file, code.offset) : NULL;
    end_asking();
    return producer;
}

/* NULL for the program, which is told without listing every PE's files or loading the reader. */
static const char *library_holding(const void *address)
{
    if (this_thread &&
        segment_at(this_pe->executable, (uintptr_t)address - (uintptr_t)this_pe->image))
        return NULL;
    struct loaded_address loaded;
    pthread_mutex_lock(&lock);
    bool is_in_library = modules_find(address, &loaded) && !loaded.is_in_program;
    pthread_mutex_unlock(&lock);
    return is_in_library ? loaded.path : NULL;
}

bool symbols_may_have_kind_flag(const void *return_address)
{
    const char *library = library_holding(return_address);
    bool may_have = library && file_may_have_kind_flag(library);
    for (int index = 0; !may_have && (index < job.executable_count || !index); index++)
        may_have = file_may_have_kind_flag(modules_executable_path(index));
    return may_have;
}

bool symbols_declaration(const void *return_address, const char *designator,
                         struct variable *variable)
{
    struct loaded_address code;
    begin_asking();
    struct debug_file *file = debug_file_of(return_address, &code);
    bool is_found = file && reader->declaration(file, code.offset, designator, variable);
    end_asking();
    return is_found;
}

const struct c_type *symbols_type_of(const struct variable *variable)
{
    if (variable->type && !variable->c_type) {
        begin_asking();
        ((struct variable *)variable)->c_type = reader->c_type_of(variable);
        end_asking();
    }
    return variable->c_type;
}

void variable_print_element(FILE *out, const struct variable *variable, size_t byte)
{
    fputs(variable->name, out);
    if (variable->type) {
        begin_asking();
        byte = reader->print_selectors(out, variable, byte);
        end_asking();
    }
    if (byte)
        fprintf(out, ", byte %zu", byte);
}
