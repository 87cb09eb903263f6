// Programs that test the runtime's memory: by leaving it none, and by giving it ever new stacks.
#include "workload.h"

#include <sys/mman.h>
#include <sys/resource.h>

DISTINCT static void leaf(void)
{
    SPIN(20000);
}

// 64 functions, so that a random path through them is hardly ever one that was seen before.
#define STEP(name)                                                        \
    DISTINCT static void name(unsigned long path, int depth)              \
    {                                                                     \
        if (depth == 0)                                                   \
            leaf();                                                       \
        else                                                              \
            steps[path >> 58](path * 6364136223846793005 + 1, depth - 1); \
        EFFECT();                                                         \
    }
#define LIST(name) name,
#define FOUR(apply, name) apply(name##0) apply(name##1) apply(name##2) apply(name##3)
#define SIXTEEN(apply, name) \
    FOUR(apply, name##0) FOUR(apply, name##1) FOUR(apply, name##2) FOUR(apply, name##3)
#define ALL_STEPS(apply) \
    SIXTEEN(apply, step0) SIXTEEN(apply, step1) SIXTEEN(apply, step2) SIXTEEN(apply, step3)

static void (*const steps[64])(unsigned long path, int depth);
ALL_STEPS(STEP)
static void (*const steps[64])(unsigned long path, int depth) = {ALL_STEPS(LIST)};

DISTINCT static void wander(void)
{
    double start = thread_seconds();
    for (unsigned long i = 0; i < 30000; i++)
        step000(i * 0x9e3779b97f4a7c15, 60);
    stopwatch_record(__func__, thread_seconds() - start);
}

DISTINCT static void before(void)
{
    WORK(100);
}

// The stack cannot grow either once the address space is used up.
DISTINCT static void grow_stack(void)
{
    volatile char frame[1 << 18];
    frame[0] = 0;
    CHECK(frame[0] == 0);
}

DISTINCT static void exhausted(void)
{
    before();
    grow_stack();
    CHECK(setrlimit(RLIMIT_AS, &(struct rlimit){0, 0}) == 0);
    CHECK(mmap(NULL, 1, PROT_READ, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0) == MAP_FAILED);
    wander();
    CHECK(write(STDOUT_FILENO, "finished\n", 9) == 9);
}

MAIN(SCENARIO(wander), SCENARIO(exhausted))
