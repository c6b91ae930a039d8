/* A thread that is older than a library finds that library's thread-local variables as new, each
 * time that its PE opens it. With -DLIBRARY this is the library, and its variables take SIZE bytes.
 */
#include <assert.h>

#ifdef LIBRARY
static int home;
static _Thread_local int *volatile pointer = &home;
static _Thread_local volatile char counts[SIZE];

/* The arguments stay in their registers while the variables are looked up. */
double sum_if_new(double first, double second, long third, long fourth);
double sum_if_new(double first, double second, long third, long fourth)
{
    return pointer == &home && counts[SIZE - 1]++ == 0 ? first + second + (double)(third + fourth)
                                                       : -1;
}
#else
#include <dlfcn.h>
#include <pthread.h>
#include <shmem.h>
#include <stddef.h>

enum { ROUNDS = 3 };
static double (*sum_if_new)(double first, double second, long third, long fourth);
static pthread_barrier_t both;

static void *use_each_round(void *unused)
{
    pthread_barrier_wait(&both);
    for (int round = 0; round < ROUNDS; round++) {
        pthread_barrier_wait(&both);
        assert(sum_if_new(1, 2, 3, 4) == 10 && sum_if_new(1, 2, 3, 4) == -1);
        pthread_barrier_wait(&both);
    }
    return unused;
}

/* PE 0 keeps the original loaded. */
int main(int argc, char **argv)
{
    pthread_t thread;
    shmem_init();
    assert(argc > 1 && (shmem_my_pe() || dlopen(argv[1], RTLD_NOW)));
    shmem_barrier_all();
    if (shmem_my_pe()) {
        pthread_barrier_init(&both, NULL, 2);
        pthread_create(&thread, NULL, use_each_round, NULL);
        pthread_barrier_wait(&both);
        for (int round = 0; round < ROUNDS; round++) {
            void *library = dlopen(argv[1], RTLD_NOW);
            sum_if_new = (double (*)(double, double, long, long))dlsym(library, "sum_if_new");
            assert(sum_if_new(1, 2, 3, 4) == 10);
            pthread_barrier_wait(&both);
            pthread_barrier_wait(&both);
            dlclose(library);
        }
        pthread_join(thread, NULL);
    }
    shmem_finalize();
    return 0;
}
#endif
