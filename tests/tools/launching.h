/* What the tests of the launcher share. Both run it in the scratch folder. */
#pragma once

#include "tests/support/harness.h"

/* Descriptor 3 goes past the tags and the output files. */
static inline void assert_sets(const char *flags, const char *variable, const char *value)
{
    assert_string_equal(run_cleanly("cd \"$SCRATCH\" && oshrun %s sh -c '[ $PMI_RANK != 0 ] || "
                                    "printf %%s \"$%s\" >&3' 3>&1",
                                    flags, variable),
                        value);
}

static inline void assert_refused(const char *arguments, const char *reason)
{
    struct result result = run("cd \"$SCRATCH\" && oshrun %s", arguments);
    assert_status(result, 2);
    assert_string_equal(result.out, "");
    assert_memory_equal(result.err, "shmemu: ", 8);
    assert_contains(result.err, reason);
}
