// A little of everything that views must get right: a shared callee, recursion, a cycle, a callback and a
// thread whose start routine is also called directly. Tests find lines by the comments at their ends.
#include "../runtime/workload.h"

#include <pthread.h>

DISTINCT static void shared(int ms)
{
    WORK(ms); // shared's work
}

DISTINCT static void leaf(void)
{
    EFFECT();
}

DISTINCT static void left(void)
{
    for (int i = 0; i < 3; i++)
        shared(10); // left calls shared
    for (int i = 0; i < 1000; i++)
        leaf(); // first call of leaf
    leaf();     // second call of leaf
    EFFECT();
}

DISTINCT static void right(void)
{
    shared(30);
    EFFECT();
}

DISTINCT static void odd(int depth);

DISTINCT static void even(int depth)
{
    WORK(4);
    if (depth)
        odd(depth - 1);
    EFFECT();
}

DISTINCT static void odd(int depth)
{
    WORK(4);
    even(depth - 1);
    EFFECT();
}

DISTINCT static int compare(const void *a, const void *b)
{
    WORK(20);
    return *(const int *)a - *(const int *)b;
}

DISTINCT static void sort(void)
{
    int pair[] = {2, 1};
    qsort(pair, 2, sizeof *pair, compare); // calls qsort
    CHECK(pair[0] == 1);
}

DISTINCT static void *worker(void *unused)
{
    WORK(20);
    return unused;
}

int main(void)
{
    pthread_t thread;
    left(); // main calls left
    right();
    even(6);
    sort();
    worker(NULL);
    CHECK(pthread_create(&thread, NULL, worker, NULL) == 0 && pthread_join(thread, NULL) == 0);
    return 0;
}
