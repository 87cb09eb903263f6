// A program before and after an edit, which -DAFTER makes. Its work clocks itself.
#include "../runtime/workload.h"

#ifdef AFTER
#define EITHER(before, after) (after)
#else
#define EITHER(before, after) (before)
#endif

static volatile int sink;

DISTINCT void repaired(void)
{
    WORK(EITHER(100, 10));
}

DISTINCT void untouched(void)
{
    WORK(60);
}

DISTINCT void spoiled(void)
{
    WORK(EITHER(10, 80));
}

DISTINCT void dropped(void)
{
    sink++;
}

DISTINCT void added(void)
{
    sink--;
}

static void tiny(void)
{
    sink += 2;
}

int main(void)
{
    repaired();
    untouched();
    spoiled();
    EITHER(dropped, added)();
    for (int i = 0; i < 7; i++)
        tiny();
    return 0;
}
