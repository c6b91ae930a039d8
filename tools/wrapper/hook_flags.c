/* `oshcc --check`: the compiler's ThreadSanitizer instrumentation, with our hooks in place of its
 * runtime (check/race/hooks/). */
#include "tools/tool.h"
#include "tools/wrapper/wrapper.h"

/* An expanded builtin, or a fortified form, would pass the hooks by. */
static const char flags_that_keep_calls[] =
    "-U_FORTIFY_SOURCE -fno-builtin-memcpy -fno-builtin-memmove -fno-builtin-memset "
    "-fno-builtin-bzero -fno-builtin-memcmp -fno-builtin-bcmp -fno-builtin-memchr "
    "-fno-builtin-strlen -fno-builtin-strnlen -fno-builtin-strchr -fno-builtin-strcpy "
    "-fno-builtin-strncpy -fno-builtin-strcat -fno-builtin-strncat -fno-builtin-strcmp "
    "-fno-builtin-strncmp";

void add_hook_compile_flags(struct words *words, const struct compiler *compiler,
                            const struct goal *goal)
{
    if (goal->uses_sanitizer)
        refuse("--check cannot be combined with -fsanitize, whose instrumentation it uses itself\n"
               "  help: leave one out; `oshrun --check` works on a sanitized program too");
    /* Given -fsanitize=thread itself, gcc's driver would link libtsan. And clang, left to track
     * which locals escape, passes over the elements of an array on the stack. */
    if (compiler->family == GCC)
        words_add(words, format_text("-specs=%s", installed_path("lib/shmemu/check.specs")));
    else if (compiler->family == CLANG)
        words_add_split(
            words,
            "-fsanitize=thread -fno-sanitize-link-runtime -mllvm -tsan-distinguish-volatile "
            "-fno-sanitize-thread-func-entry-exit -mllvm -capture-tracking-max-uses-to-explore=0");
    else
        refuse("--check needs gcc or clang, and \"%s\" is named like neither; name one in %s",
               compiler->command.items[0], compiler->language->variable);
    /* A variable with a slot of its own has bounds that are certain. */
    if (compiler->family == GCC)
        words_add(words, "-fstack-reuse=none");
    /* Or libraries' headers would call more of that runtime. */
    words_add(words, "-U__SANITIZE_THREAD__");
    if (!compiler->language->is_fortran)
        words_add_split(words, flags_that_keep_calls);
}

void add_hook_link_flags(struct words *words, const struct compiler *compiler)
{
    words_add(words, format_text("@%s", installed_path("lib/shmemu/check.flags")));
    /* Archives that come later on the line call these, so they must be taken now. */
    words_add(words, "-Wl,-u,__wrap_memcpy,-u,__wrap_free,-u,__wrap_pthread_join");
    if (compiler->family == GCC)
        words_add(words, "-Wl,-u,shmemu_hook_scalar_loads");
    if (compiler->language->is_cxx)
        words_add(words, "-Wl,-u,__wrap___cxa_guard_acquire");
    words_add(words, "-lshmemu_check");
}
