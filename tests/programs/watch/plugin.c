// A library that a watched process loads late.
#include <time.h>

void plugin_work(void);

void plugin_work(void)
{
    for (clock_t end = clock() + CLOCKS_PER_SEC / 16; clock() < end;)
        for (volatile int i = 0; i < 50000; i++)
            continue;
}
