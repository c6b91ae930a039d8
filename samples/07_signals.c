/* Signals (OpenSHMEM 1.5). A barrier stops everybody; often only two PEs need to agree. A put with
 * a signal sets a flag on the receiver once the data is there, and the receiver waits for the flag.
 *
 * Here batches go down a pipeline, and each PE adds its share before it passes one on. */
#include <shmem.h>
#include <stdint.h>
#include <stdio.h>

enum { BATCHES = 6, COUNT = 16 };

/* A slot for each batch, so that a sender never overwrites what is still being read. */
static long inbox[BATCHES][COUNT];
static uint64_t has_arrived[BATCHES];

static void receive(long *values, int batch)
{
    shmem_signal_wait_until(&has_arrived[batch], SHMEM_CMP_EQ, 1);
    for (int i = 0; i < COUNT; i++)
        values[i] = inbox[batch][i];
}

static void add_share_and_send(long *values, int batch, int me, int next)
{
    for (int i = 0; i < COUNT; i++)
        values[i] += me + 1;
    shmem_long_put_signal(inbox[batch], values, COUNT, &has_arrived[batch], 1, SHMEM_SIGNAL_SET,
                          next);
}

int main(void)
{
    shmem_init();
    int me = shmem_my_pe(), npes = shmem_n_pes();
    long values[COUNT];

    for (int batch = 0; batch < BATCHES; batch++) {
        if (me == 0)
            for (int i = 0; i < COUNT; i++)
                values[i] = 1000 * batch + i;
        else
            receive(values, batch);
        add_share_and_send(values, batch, me, (me + 1) % npes);
    }

    /* The last PE sends the batches back to PE 0. */
    int errors = 0;
    if (me == 0) {
        long all_shares = (long)npes * (npes + 1) / 2;
        for (int batch = 0; batch < BATCHES; batch++) {
            receive(values, batch);
            for (int i = 0; i < COUNT; i++)
                errors += values[i] != 1000 * batch + i + all_shares;
        }
        printf("%d batches came back, each value larger by %ld\n", BATCHES, all_shares);
        printf("signals: %s\n", errors ? "WRONG" : "ok");
    }
    shmem_finalize();
    return errors != 0;
}
