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
    struct local *locals;
    const struct c_type *type;
    const char *text;
    struct variable *declared;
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

static void answer_locals(void *argument)
{
    struct question *question = argument;
    question->locals = plugin->locals(question->file, question->offset, &question->count);
}

static struct local *ask_locals(struct debug_file *file, size_t code_offset, size_t *count)
{
    struct question question = {.file = file, .offset = code_offset};
    run_errand(answer_locals, &question);
    *count = question.count;
    return question.locals;
}

static void answer_c_type(void *argument)
{
    struct question *question = argument;
    question->type = plugin->c_type_of(question->variables);
}

static const struct c_type *ask_c_type(const struct variable *variable)
{
    struct question question = {.variables = variable};
    run_errand(answer_c_type, &question);
    return question.type;
}

static void answer_producer(void *argument)
{
    struct question *question = argument;
    question->text = plugin->producer(question->file, question->offset);
}

static const char *ask_producer(struct debug_file *file, size_t code_offset)
{
    struct question question = {.file = file, .offset = code_offset};
    run_errand(answer_producer, &question);
    return question.text;
}

static void answer_declaration(void *argument)
{
    struct question *question = argument;
    question->is_found =
        plugin->declaration(question->file, question->offset, question->text, question->declared);
}

static bool ask_declaration(struct debug_file *file, size_t code_offset, const char *designator,
                            struct variable *variable)
{
    struct question question = {
        .file = file, .offset = code_offset, .text = designator, .declared = variable};
    run_errand(answer_declaration, &question);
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
    reader.locals = ask_locals;
    reader.c_type_of = ask_c_type;
    reader.producer = ask_producer;
    reader.declaration = ask_declaration;
    return &reader;
}
