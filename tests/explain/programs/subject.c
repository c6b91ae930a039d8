/* A library for the reader of debug information to read. Its functions hand the test the addresses
 * of their instructions and variables, while those are live. */
#include <stddef.h>

struct particle {
    char tag;
    double position[3];
    struct {
        short low, high;
    } bounds;
    union {
        int whole;
        char bytes[4];
    } either;
};

typedef const volatile struct particle qualified;

struct particle grid[3][5]; /* grid */
qualified aliased[2] = {{.tag = 1}};
long scalar = 1; /* scalar */
extern long scalar_again __attribute__((alias("scalar")));

typedef void visitor(void *address);

int *count_calls(void)
{
    static int calls[4]; /* calls */
    return calls;
}

static inline __attribute__((always_inline)) void inner(visitor *visit)
{
    int innermost[2] = {0};
    visit(innermost); /* inner */
    __asm__ volatile("" : : "r"(innermost) : "memory");
}

static inline __attribute__((always_inline)) void middle(visitor *visit)
{
    inner(visit); /* middle */
}

void outer(visitor *visit)
{
    middle(visit); /* outer */
}

void with_locals(visitor *visit)
{
    double samples[6] = {0}; /* samples */
    visit(&samples[4]);      /* plain */
    {
        struct particle nested = {0};
        visit(&nested.bounds.high);
    }
    __asm__ volatile("" : : "r"(samples) : "memory");
}
