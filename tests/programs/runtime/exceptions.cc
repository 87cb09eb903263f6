// The program's own unwinder must go on working: for exceptions, and for a thread's exit.
#include "workload.h"

#include <pthread.h>
#include <stdexcept>

static int destroyed;

struct Guard {
    ~Guard()
    {
        destroyed++;
    }
};

DISTINCT static void thrower(int depth)
{
    Guard guard;
    if (depth == 0)
        throw std::runtime_error("thrown");
    if (depth > 0)
        thrower(depth - 1);
}

DISTINCT static void catcher()
{
    double start = thread_seconds();
    for (int i = 0; i < 10000; i++)
        try {
            thrower(3);
        } catch (const std::runtime_error &) {
        }
    stopwatch_record(__func__, thread_seconds() - start);
}

DISTINCT static void afterwards()
{
    WORK(150);
}

DISTINCT static void *leaver(void *)
{
    Guard guard;
    pthread_exit(nullptr);
}

int main()
{
    pthread_t thread;
    catcher();
    CHECK(pthread_create(&thread, nullptr, leaver, nullptr) == 0 && pthread_join(thread, nullptr) == 0);
    CHECK(destroyed == 40001);
    afterwards();
    return 0;
}
