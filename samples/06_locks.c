/* Locks. An atomic changes one word. When several must change together, as the two accounts of a
 * payment do, a lock lets one PE at a time do it. */
#include <shmem.h>
#include <stdio.h>

enum { ACCOUNTS = 4, PAYMENTS = 5, OPENING_BALANCE = 1000 }; /* PAYMENTS by each PE */

static long lock; /* symmetric, 0 at first, and touched only by the lock routines */

/* PE 0 is the bank. */
static long balances[ACCOUNTS] = {OPENING_BALANCE, OPENING_BALANCE, OPENING_BALANCE,
                                  OPENING_BALANCE};

static void pay(long *accounts, int pe, int payment)
{
    accounts[(pe + payment) % ACCOUNTS] -= 10 * payment + pe;
    accounts[(pe + payment + 1) % ACCOUNTS] += 10 * payment + pe;
}

static int count_errors(int npes)
{
    long change[ACCOUNTS] = {0};
    for (int pe = 0; pe < npes; pe++)
        for (int payment = 0; payment < PAYMENTS; payment++)
            pay(change, pe, payment);

    int errors = 0;
    for (int account = 0; account < ACCOUNTS; account++) {
        printf("account %d holds %ld\n", account, balances[account]);
        errors += balances[account] != OPENING_BALANCE + change[account];
    }
    return errors;
}

int main(void)
{
    shmem_init();
    int me = shmem_my_pe();

    for (int payment = 0; payment < PAYMENTS; payment++) {
        long accounts[ACCOUNTS];
        shmem_set_lock(&lock);
        shmem_long_get(accounts, balances, ACCOUNTS, 0);
        pay(accounts, me, payment);
        shmem_long_put(balances, accounts, ACCOUNTS, 0);
        shmem_clear_lock(&lock); /* completes the put before the next PE gets in */
    }
    shmem_barrier_all();

    int errors = 0;
    if (me == 0) {
        errors = count_errors(shmem_n_pes());
        printf("locks: %s\n", errors ? "WRONG" : "ok");
    }
    shmem_finalize();
    return errors != 0;
}
