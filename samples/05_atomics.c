/* Atomics. A get, an addition and a put would lose updates when two PEs do them at once; an atomic
 * does all three as one step. Here the PEs share out the search for primes through a counter, so a
 * fast PE simply takes more of it, and count their finds in one table. */
#include <shmem.h>
#include <stdio.h>

enum { LIMIT = 2000, BATCH = 50 };

/* Only PE 0's copies of these are used. */
static int next_number;
static int primes_ending_in[10];

static int is_prime(int number)
{
    for (int divisor = 2; divisor * divisor <= number; divisor++)
        if (number % divisor == 0)
            return 0;
    return number >= 2;
}

static int count_errors(void)
{
    int expected[10] = {0}, errors = 0;
    for (int number = 0; number < LIMIT; number++)
        expected[number % 10] += is_prime(number);
    for (int digit = 0; digit < 10; digit++) {
        errors += primes_ending_in[digit] != expected[digit];
        if (primes_ending_in[digit])
            printf("primes below %d that end in %d: %d\n", LIMIT, digit, primes_ending_in[digit]);
    }
    return errors;
}

int main(void)
{
    shmem_init();

    /* A fetching atomic returns the value from before it, so no two PEs get the same batch. */
    int first;
    while ((first = shmem_int_atomic_fetch_add(&next_number, BATCH, 0)) < LIMIT)
        for (int number = first; number < first + BATCH; number++)
            if (is_prime(number))
                shmem_int_atomic_inc(&primes_ending_in[number % 10], 0);

    /* An atomic that does not fetch is like a put: it may still be on its way. */
    shmem_barrier_all();

    int errors = 0;
    if (shmem_my_pe() == 0) {
        errors = count_errors();
        printf("atomics: %s\n", errors ? "WRONG" : "ok");
    }
    shmem_finalize();
    return errors != 0;
}
