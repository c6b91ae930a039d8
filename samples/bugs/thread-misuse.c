/* A second thread uses a context that is private to the first.
 *
 * Run:     oshrun -np 4 --check
 * Reports: error[thread-misuse]
 * Status:  70
 */
#include <pthread.h>
#include <shmem.h>

static int total;

static void *count(void *context)
{
    shmem_ctx_int_atomic_inc(*(shmem_ctx_t *)context, &total, 0); /* reported */
    return NULL;
}

int main(void)
{
    int provided;
    shmem_ctx_t context;
    pthread_t thread;
    shmem_init_thread(SHMEM_THREAD_MULTIPLE, &provided);
    shmem_ctx_create(SHMEM_CTX_PRIVATE, &context);
    pthread_create(&thread, NULL, count, &context);
    pthread_join(thread, NULL);
    shmem_ctx_destroy(context);
    shmem_finalize();
    return 0;
}
