// 64 threads that allocate, load and unload a library, fork and throw, all at once.
#include "workload.h"

#include <dlfcn.h>
#include <pthread.h>
#include <stdexcept>

enum { THREADS = 64, ROUNDS = 20 };

static pthread_barrier_t start_line;

DISTINCT static void tick()
{
    SPIN(2000);
}

DISTINCT static void allocate()
{
    for (size_t size = 16; size < 500000; size *= 2) {
        void *block = malloc(size);
        HIDE(block);
        free(block);
    }
}

DISTINCT static void load()
{
    void *library = dlopen("./libplugin.so", RTLD_NOW);
    CHECK(library);
    reinterpret_cast<void (*)(double, void (*)())>(dlsym(library, "plugin_entry"))(0, tick);
    CHECK(dlclose(library) == 0);
}

DISTINCT static void thrower(int round)
{
    if (round >= 0)
        throw std::runtime_error("thrown");
}

DISTINCT static void in_child()
{
    SPIN(200000);
}

// After a fork in a threaded program only signal-safe calls are allowed, so the child ends with _exit.
DISTINCT static void spawn()
{
    pid_t child = fork();
    if (child == 0) {
        in_child();
        _exit(0);
    }
    CHECK(status_of(child) == 0);
}

DISTINCT static void *worker(void *number)
{
    pthread_barrier_wait(&start_line);
    for (int round = 0; round < ROUNDS; round++) {
        allocate();
        load();
        try {
            thrower(round);
        } catch (const std::runtime_error &) {
            for (int i = 0; i < 50; i++)
                tick();
        }
        if (round == reinterpret_cast<long>(number) % ROUNDS)
            spawn();
    }
    return nullptr;
}

int main()
{
    pthread_t threads[THREADS];
    pthread_barrier_init(&start_line, nullptr, THREADS);
    for (long i = 0; i < THREADS; i++)
        CHECK(pthread_create(&threads[i], nullptr, worker, reinterpret_cast<void *>(i)) == 0);
    for (pthread_t thread : threads)
        CHECK(pthread_join(thread, nullptr) == 0);
    return 0;
}
