/* Built with the plain compiler, against rank_library.c. */
#include <stdio.h>
#include <stdlib.h>

extern int library_constructions;
int count_ranks(int *count);

static int constructions;

__attribute__((constructor)) static void construct(void)
{
    constructions++;
}

int main(void)
{
    int count, rank = count_ranks(&count);
    const char *preload = getenv("LD_PRELOAD");
    printf("%d of %d, constructed %d and %d, preload %s\n", rank, count, library_constructions,
           constructions, preload ? preload : "none");
    return 0;
}
