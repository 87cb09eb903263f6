// Functions that cost less than it does to count them.
#include "workload.h"

DISTINCT void tiny(void)
{
    EFFECT();
}

DISTINCT void many_calls(void)
{
    for (int i = 0; i < 100000; i++)
        tiny();
}

DISTINCT void no_calls(void)
{
    WORK(200);
}

static void mixed(void)
{
    REPEAT_FOR(400, many_calls());
    no_calls();
}

DISTINCT void branch(int depth)
{
    if (depth) {
        branch(depth - 1);
        branch(depth - 1);
    }
    EFFECT();
}

static void recursion(void)
{
    REPEAT_FOR(200, branch(17));
}

MAIN(SCENARIO(mixed), SCENARIO(recursion))
