/* Libraries that PEs open. Every scenario holds on any number of PEs from 2, in an empty folder,
 * and under any MPI. build-plugins has made ../plugins, and the program is linked with -rdynamic.
 */
#define _GNU_SOURCE
#include "scenario.h"

#include <assert.h>
#include <dlfcn.h>
#include <iconv.h>
#include <pthread.h>
#include <semaphore.h>
#include <unistd.h>

#define ONE "../plugins/1/plugin.so"
#define TWO "../plugins/2/plugin.so"

int lives; /* 10 for each constructor that has run, and 1 for each destructor */

static int call(void *handle, const char *name)
{
    int (*function)(void) = (int (*)(void))dlsym(handle, name);
    assert(function);
    return function();
}

static void private_state(void)
{
    void *plugin = dlopen(ONE, RTLD_LAZY);
    for (int count = 1; count <= 3; count++) {
        assert(call(plugin, "plugin_count") == count);
        shmem_barrier_all();
    }
    Dl_info place;
    assert(dladdr(dlsym(plugin, "plugin_count"), &place) &&
           !strcmp(place.dli_sname, "plugin_count"));
    assert(lives == 10 && !dlsym(plugin, "nothing") && strstr(dlerror(), "nothing"));
    assert(!dlopen("./nothing.so", RTLD_NOW) && strstr(dlerror(), "nothing.so"));
    assert(dlopen(ONE, RTLD_LAZY | RTLD_NOLOAD) == plugin && lives == 10);
}

static void by_one_pe(void)
{
    assert(me != 1 || dlopen(ONE, RTLD_LAZY | RTLD_GLOBAL));
    shmem_barrier_all();
    assert(lives == (me == 1 ? 10 : 0));
    assert(!dlsym(RTLD_DEFAULT, "plugin_count") == (me != 1) && !dlerror() == (me == 1));
    assert(!dlopen(ONE, RTLD_LAZY | RTLD_NOLOAD) == (me != 1));
}

static void reopening(void)
{
    for (int round = 1; round <= 20; round++) {
        void *first = dlopen(ONE, RTLD_LAZY), *second = dlopen(ONE, RTLD_LAZY);
        assert(call(first, "plugin_count") == 1 && dlclose(first) == 0);
        assert(call(second, "plugin_count") == 2 && dlclose(second) == 0);
        assert(lives == 11 * round);
        if (round % 3 == 0)
            shmem_barrier_all();
    }
}

static void *do_nothing(void *unused)
{
    return unused;
}

/* A thread starts in one PE, which has closed the library, while another PE unloads it. */
static void threads_amid_unloading(void)
{
    for (int round = 0; round < 300; round++) {
        void *kept = dlopen(ONE, RTLD_LAZY);
        assert(call(kept, "plugin_count") == 1);
        shmem_barrier_all();
        assert(me == 0 || (dlclose(kept) == 0 && dlclose(dlopen(ONE, RTLD_LAZY)) == 0));
        shmem_barrier_all();
        pthread_t thread;
        assert(me == 0 ? !dlclose(kept)
                       : !pthread_create(&thread, NULL, do_nothing, NULL) &&
                             !pthread_join(thread, NULL));
    }
}

static void same_name(void)
{
    assert(chdir(me % 2 ? "../plugins/2" : "../plugins/1") == 0);
    for (int turn = 0; turn < 2; turn++, shmem_barrier_all())
        if (turn == me % 2)
            assert(call(dlopen("./plugin.so", RTLD_LAZY | RTLD_GLOBAL), "plugin_own_number") ==
                   turn + 1);
    assert(call(RTLD_DEFAULT, "plugin_number") == me % 2 + 1);
}

/* PE 0 still has the old one. */
static void rebuilt(void)
{
    assert(me || system("cp " ONE " plugin.so") == 0);
    shmem_barrier_all();
    void *plugin = dlopen("./plugin.so", RTLD_LAZY);
    assert(call(plugin, "plugin_number") == 1 && (me == 0 || dlclose(plugin) == 0));
    shmem_barrier_all();
    assert(me || system("rm plugin.so; cp " TWO " plugin.so") == 0);
    shmem_barrier_all();
    assert(me == 0 || call(dlopen("./plugin.so", RTLD_LAZY), "plugin_number") == 2);
}

static void late_binding(void)
{
    void *plugin = dlopen(ONE, RTLD_LAZY);
    assert(dlopen(TWO, RTLD_LAZY | RTLD_GLOBAL));
    srand((unsigned)me);
    int expected = rand() + 1;
    srand((unsigned)me);
    shmem_barrier_all();
    assert(call(plugin, "plugin_asks_other") == expected);
}

static void run_path(void)
{
    void *(*open)(const char *) =
        (void *(*)(const char *))dlsym(dlopen(ONE, RTLD_LAZY), "plugin_open");
    assert(!dlopen("inner.so", RTLD_LAZY));
    shmem_barrier_all();
    assert(call(open("inner.so"), "plugin_number") == 3);
    assert(call(open("$ORIGIN/../2/plugin.so"), "plugin_number") == 2);
}

static sem_t is_open;

static void *check_pointer(void *plugin)
{
    sem_wait(&is_open);
    assert(call(*(void **)plugin, "plugin_points_home"));
    return NULL;
}

static void thread_locals(void)
{
    void *plugin;
    pthread_t early, late;
    sem_init(&is_open, 0, 0);
    pthread_create(&early, NULL, check_pointer, &plugin);
    usleep(10000);
    plugin = dlopen(ONE, RTLD_LAZY);
    for (int count = 0; count < 3; count++)
        sem_post(&is_open);
    pthread_create(&late, NULL, check_pointer, &plugin);
    check_pointer(&plugin);
    assert(!pthread_join(early, NULL) && !pthread_join(late, NULL));
}

static void leaking(void)
{
    assert(call(dlopen(ONE, RTLD_LAZY), "plugin_leak"));
}

static void base_namespace(void)
{
    void *plugin = dlmopen(LM_ID_BASE, ONE, RTLD_LAZY);
    for (int count = 1; count <= 2; count++, shmem_barrier_all())
        assert(call(plugin, "plugin_count") == count);
}

/* libc loads a module for this by itself. */
static void converter(void)
{
    char latin[] = "\xa4", wide[4] = "", *in = latin, *out = wide;
    iconv_t handle = iconv_open("UTF-8", "ISO-8859-15");
    shmem_barrier_all();
    assert(iconv(handle, &in, &(size_t){1}, &out, &(size_t){3}) == 0 && !iconv_close(handle));
    assert(strcmp(wide, "\xe2\x82\xac") == 0);
}

static void cpp(void)
{
    void *plugin = dlopen("../plugins/cpp.so", RTLD_NOW);
    for (int count = 1; count <= 2; count++, shmem_barrier_all())
        assert(call(plugin, "throw_and_count") == count);
}

int main(int argc, char **argv)
{
    static const struct scenario scenarios[] = {SCENARIO(private_state),
                                                SCENARIO(by_one_pe),
                                                SCENARIO(reopening),
                                                SCENARIO(threads_amid_unloading),
                                                SCENARIO(same_name),
                                                SCENARIO(rebuilt),
                                                SCENARIO(late_binding),
                                                SCENARIO(run_path),
                                                SCENARIO(thread_locals),
                                                SCENARIO(leaking),
                                                SCENARIO(base_namespace),
                                                SCENARIO(converter),
                                                SCENARIO(cpp),
                                                {0}};
    return run_scenario(scenarios, argc > 1 ? argv[1] : NULL);
}
