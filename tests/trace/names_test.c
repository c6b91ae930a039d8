#include "tests/support/harness.h"
#include "trace/names.h"

#include <stdlib.h>

TEST(a_block_is_named_after_what_it_is_assigned_to)
{
    static const char *const lines[][2] = {
        {"long *inbox = shmem_malloc(n);", "inbox"},
        {"a=(int*)shmem_malloc(4);", "a"},
        {"grid->rows[2 * i] = shmem_malloc(8);", "grid->rows[2 * i]"},
        {"if (!(p = shmem_malloc(8)))", "p"},
        {"double (*plate)[64] = shmem_malloc(size);", "plate"},
        {"return shmem_malloc(n);", NULL},
        {"if (shmem_malloc(n) == NULL)", NULL},
        {"if (n >= 1) use(shmem_malloc(n));", NULL},
        {"for (i = 0; i < n; i++) a[i] = shmem_malloc(n);", "a[i]"},
        {"int *a = shmem_malloc(4), *b = shmem_malloc(4);", NULL},
        {"n = 4; use(shmem_malloc(n));", NULL},
        {"= shmem_malloc(n);", NULL},
    };
    for (size_t index = 0; index < COUNT_OF(lines); index++) {
        char *name = names_assigned_in(lines[index][0], "shmem_malloc");
        assert_string_equal(name ? name : "(none)", lines[index][1] ? lines[index][1] : "(none)");
        free(name);
    }
}

int main(void)
{
    const struct CMUnitTest cases[] = {CASE(a_block_is_named_after_what_it_is_assigned_to)};
    return RUN_CASES(cases);
}
