/* Hello. Every PE (processing element) runs this same program, with variables of its own.
 *
 *     oshcc 01_hello.c -o hello && oshrun -np 4 ./hello
 */
#include <shmem.h>
#include <stdio.h>

/* A global is symmetric: each PE has its own, and any PE can reach any other's. */
static int my_number;

int main(void)
{
    shmem_init();
    int me = shmem_my_pe(), npes = shmem_n_pes();

    my_number = me;
    shmem_barrier_all(); /* nobody goes on until every PE has set its number */

    /* Lines from different PEs come out in any order, so PE 0 speaks for all. */
    int errors = 0;
    if (me == 0) {
        for (int pe = 0; pe < npes; pe++) {
            int answer = shmem_int_g(&my_number, pe);
            printf("hello from PE %d of %d\n", answer, npes);
            errors += answer != pe;
        }
        printf("hello: %s\n", errors ? "WRONG" : "ok");
    }

    shmem_finalize();
    return errors != 0;
}
