// Libraries that find other hooks than the program's, or go away while their calls are being counted.
// With -DNAME it is such a library.
#include "workload.h"

#include <dlfcn.h>
#include <pthread.h>
#include <semaphore.h>

#ifdef NAME
void NAME(void);
void run(void);
void start_worker(void);

DISTINCT void NAME(void)
{
    EFFECT();
}

void run(void)
{
    for (int i = 0; i < 5000; i++)
        NAME();
}

static pthread_t worker;
static sem_t ready, closing;

HELPER void *work_until_closed(void *unused)
{
    run();
    sem_post(&ready);
    sem_wait(&closing);
    run();
    return unused;
}

void start_worker(void)
{
    CHECK(pthread_create(&worker, NULL, work_until_closed, NULL) == 0);
    sem_wait(&ready);
}

__attribute__((destructor, no_instrument_function)) static void join_worker(void)
{
    if (worker) {
        sem_post(&closing);
        pthread_join(worker, NULL);
    }
}
#else
HELPER void *call(void *library, const char *name)
{
    CHECK(library != NULL);
    ((void (*)(void))dlsym(library, name))();
    return library;
}

DISTINCT static void deeply_bound(void)
{
    call(dlopen("./libfirst.so", RTLD_LAZY | RTLD_DEEPBIND), "run");
}

DISTINCT static void own_namespace(void)
{
    call(dlmopen(LM_ID_NEWLM, "./libfirst.so", RTLD_LAZY), "run");
}

// Both are found by the executable's RUNPATH, which only it has.
DISTINCT static void by_run_path(void)
{
    call(dlopen("libfirst.so", RTLD_NOW), "run");
    call(dlmopen(LM_ID_NEWLM, "libsecond.so", RTLD_NOW), "run");
}

DISTINCT static void worker_outlasts_dlclose(void)
{
    CHECK(dlclose(call(dlopen("./libfirst.so", RTLD_NOW), "start_worker")) == 0);
    call(dlopen("./libsecond.so", RTLD_NOW), "run");
}

HELPER void *load_repeatedly(void *path)
{
    for (int i = 0; i < 100; i++)
        CHECK(dlclose(call(dlopen(path, RTLD_NOW), "run")) == 0);
    return NULL;
}

DISTINCT static void two_threads_load_in_turns(void)
{
    pthread_t thread;
    CHECK(pthread_create(&thread, NULL, load_repeatedly, "./libfirst.so") == 0);
    load_repeatedly("./libsecond.so");
    pthread_join(thread, NULL);
}

DISTINCT static void replaced_while_loaded(void)
{
    void *library = dlopen("./libfirst.so", RTLD_NOW);
    CHECK(rename("libsecond.so", "libfirst.so") == 0);
    call(library, "run");
}

MAIN(SCENARIO(deeply_bound), SCENARIO(own_namespace), SCENARIO(by_run_path),
     SCENARIO(worker_outlasts_dlclose), SCENARIO(two_threads_load_in_turns), SCENARIO(replaced_while_loaded))
#endif
