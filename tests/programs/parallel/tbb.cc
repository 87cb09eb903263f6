// TBB's workers look for work, on a CPU, while main does short serial steps.
#include <tbb/parallel_for.h>
#include <tbb/task_arena.h>

__attribute__((noinline)) void step(long steps)
{
    for (long i = 0; i < steps; i++)
        __asm__ volatile("");
}

int main()
{
    tbb::task_arena(2).execute([] {
        for (int i = 0; i < 5000; i++) {
            step(200000);
            tbb::parallel_for(0, 2, [](int) { step(1000); });
        }
    });
}
