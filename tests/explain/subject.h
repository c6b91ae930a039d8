/* The plugin, and a library of the tests' own for it to read. */
#pragma once

#include "core/symbols/reader.h"
#include "tests/support/harness.h"
#include "tests/support/marks.h"

#include <dlfcn.h>
#include <link.h>

#define SUBJECT "tests/explain/programs/subject.c"
#define CXX_SUBJECT "tests/explain/programs/subject.cpp"

/* They describe one source in quite different ways. */
static const char *const compilers[] = {"gcc -g -O2", "gcc -gdwarf-4 -O0", "clang -g -O2",
                                        "clang -g -O0"};

struct subject {
    void *handle;
    uintptr_t base;
    struct debug_file *file;
};

static inline const struct debug_reader *reader(void)
{
    static const struct debug_reader *loaded;
    loaded = loaded ? loaded : debug_reader_load();
    assert_non_null(loaded);
    return loaded;
}

static inline struct subject load_subject(const char *compiler, const char *source)
{
    static int count;
    const char *path = case_text("%s/subject%d.so", scratch_folder(), count++);
    run_cleanly("%s -fPIC -shared -fno-optimize-sibling-calls %s -o '%s'", compiler, source, path);
    struct subject subject = {.handle = dlopen(path, RTLD_NOW), .file = reader()->open(path)};
    struct link_map *map;
    assert_non_null(subject.handle);
    assert_non_null(subject.file);
    assert_int_equal(dlinfo(subject.handle, RTLD_DI_LINKMAP, &map), 0);
    subject.base = map->l_addr;
    return subject;
}

static inline void call_in(struct subject subject, const char *function, void (*visit)(void *))
{
    ((void (*)(void (*)(void *)))dlsym(subject.handle, function))(visit);
}

static inline int line_of(const char *mark)
{
    int lines[MOST_MARKS];
    assert_int_equal(marked_lines(SUBJECT, mark, lines), 1);
    return lines[0];
}

/* The subscripts and members that lead to the byte, then "+" and what is left of it. */
static inline const char *selectors_of(const struct variable *variable, size_t byte)
{
    char text[128] = "";
    FILE *out = fmemopen(text, sizeof text, "w");
    size_t rest = reader()->print_selectors(out, variable, byte);
    fclose(out);
    return case_text("%s+%zu", text, rest);
}
