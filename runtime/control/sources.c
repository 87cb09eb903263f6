#include "runtime/control/sources.h"
#include "runtime/control/sampler.h"
#include "runtime/sources/blocks/blocks.h"
#include "runtime/sources/clock/clocks.h"
#include "runtime/sources/heap/heap.h"
#include "runtime/sources/locks/intercept.h"
#include "runtime/sources/rewrite/rewrite.h"
#include "runtime/sources/wall/waits.h"

enum moment { START, FORK, RESET, STOP, MOMENT_COUNT };

// A row for each source. It leaves out the moments at which it has nothing to do.
static void (*const sources[][MOMENT_COUNT])(void) = {
    {[START] = events_start, [FORK] = copies_after_fork},
    {[START] = clocks_start_burst,
     [FORK] = clocks_after_fork,
     [RESET] = clocks_start_burst,
     [STOP] = sampler_flush},
    {[START] = rewrite_start, [FORK] = rewrite_after_fork},
    {[START] = waits_start},
    {[START] = intercept_start, [FORK] = intercept_after_fork},
    {[FORK] = blocks_after_fork},
    {[START] = heap_start, [FORK] = heap_after_fork, [RESET] = heap_reset, [STOP] = heap_stop},
};

static void tell_all(enum moment moment)
{
    for (size_t i = 0; i < sizeof sources / sizeof *sources; i++)
        if (sources[i][moment])
            sources[i][moment]();
}

void sources_start(void)
{
    tell_all(START);
}

void sources_fork(void)
{
    tell_all(FORK);
}

void sources_reset(void)
{
    tell_all(RESET);
}

void sources_stop(void)
{
    tell_all(STOP);
}
