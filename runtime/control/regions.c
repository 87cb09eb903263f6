#include "runtime/control/regions.h"
#include "base/sys.h"
#include "runtime/store/live.h"

// Regions can be entered very often, so this goes through libc, which needs no system call.
static uint64_t read_clock(struct regions *regions)
{
    struct timespec now = {0, 0};
    regions->is_busy = true;
    clock_gettime(CLOCK_MONOTONIC, &now);
    regions->is_busy = false;
    return process_active_ns(&process, (uint64_t)now.tv_sec * NS_PER_SECOND + (uint64_t)now.tv_nsec);
}

void regions_begin(struct regions *regions, const char *name, size_t size)
{
    size_t depth = regions->depth;
    uint32_t number = regions_number(store.regions, name, size);
    if (!process_is_paused(&process))
        store.regions->rows[number].entries++;
    if (depth < REGION_DEPTH) {
        regions->open[depth].number = number;
        regions->open[depth].since_ns = read_clock(regions);
    }
    atomic_store_explicit(&regions->depth, depth + 1, memory_order_release);
}

bool regions_end(struct regions *regions)
{
    size_t depth = regions->depth;
    if (!depth--)
        return false;
    uint32_t number = depth < REGION_DEPTH ? regions->open[depth].number : 0;
    uint64_t ns =
        depth < REGION_DEPTH ? regions_open_ns(store.regions, regions, depth, read_clock(regions)) : 0;
    atomic_store_explicit(&regions->depth, depth, memory_order_release);
    store.regions->rows[number].elapsed_ns += ns;
    return true;
}
