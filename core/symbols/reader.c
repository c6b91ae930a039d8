/* Loads the reader, and runs those of its functions that parse debug information as errands. */
#include "core/symbols/reader.h"

#include "core/symbols/errand.h"
#include "core/system/plugin.h"

static const struct debug_reader *plugin;

/* The arguments and the result of any one function. */
struct question {
    const char *path;
    struct debug_file *file;
    size_t offset;
    struct location *location;
    const struct variable *variables;
    size_t count;
    const struct stack_frame *frame;
    uintptr_t address;
    struct variable *local;
    const char **function;
    bool is_found;
};

static void answer_open(void *argument)
{
    struct question *question = argument;
    question->file = plugin->open(question->path);
}

static struct debug_file *ask_open(const char *path)
{
    struct question question = {.path = path};
    run_errand(answer_open, &question);
    return question.file;
}

static void answer_locate(void *argument)
{
    const struct question *question = argument;
    plugin->locate(question->file, question->offset, question->location);
}

static void ask_locate(struct debug_file *file, size_t offset, struct location *location)
{
    run_errand(answer_locate,
               &(struct question){.file = file, .offset = offset, .location = location});
}

static void answer_variables(void *argument)
{
    struct question *question = argument;
    question->variables = plugin->variables(question->file, &question->count);
}

static const struct variable *ask_variables(struct debug_file *file, size_t *count)
{
    struct question question = {.file = file};
    run_errand(answer_variables, &question);
    *count = question.count;
    return question.variables;
}

static void answer_local_of(void *argument)
{
    struct question *question = argument;
    question->is_found = plugin->local_of(question->file, question->offset, question->frame,
                                          question->address, question->local, question->function);
}

static bool ask_local_of(struct debug_file *file, size_t code_offset,
                         const struct stack_frame *frame, uintptr_t address,
                         struct variable *variable, const char **function)
{
    struct question question = {.file = file,
                                .offset = code_offset,
                                .frame = frame,
                                .address = address,
                                .local = variable,
                                .function = function};
    run_errand(answer_local_of, &question);
    return question.is_found;
}

static void load_plugin(void *unused __attribute__((unused)))
{
    plugin = plugin_load("explain", "shmemu_debug_reader");
}

const struct debug_reader *debug_reader_load(void)
{
    static struct debug_reader reader;
    run_errand(load_plugin, NULL);
    if (!plugin)
        return NULL;
    reader = *plugin;
    reader.open = ask_open;
    reader.locate = ask_locate;
    reader.variables = ask_variables;
    reader.local_of = ask_local_of;
    return &reader;
}
