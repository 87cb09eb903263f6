#include "runtime/store/heap.h"
#include "base/sys.h"
#include "runtime/store/store.h"

// The history has at most one set of levels in each interval. When the run outgrows so many intervals, they
// double. Taking levels costs at most 1 part in COST_SHARE of the time.
enum { FIRST_INTERVAL_NS = 250000, MOST_INTERVALS = 256, COST_SHARE = 100 };
// A stack that holds less than 1 part in so many is not listed.
enum { SMALLEST_SHARE = 1000 };

static void add_share(struct table *shares, uint64_t node, int64_t bytes)
{
    struct heap_share *share = bytes ? table_add(shares, &(uint64_t){node + 1}) : NULL;
    if (share)
        share->bytes += bytes;
}

struct table heap_shares(const struct stored_heap *heap, bool at_peak)
{
    struct table all = TABLE_OF(struct heap_share, 1), large = all;
    int64_t total = 0;
    for (uint32_t number = 1; number <= heap->last_chunk; number++) {
        const struct heap_chunk *chunk = heap->chunks[number];
        for (const struct heap_row *row = chunk->rows, *end = row + chunk->row_count; row < end; row++) {
            int64_t bytes = at_peak ? heap_row_at_peak(heap, row) : row->live_bytes;
            add_share(&all, row->node, bytes);
            total += bytes;
        }
    }
    TABLE_EACH (struct heap_share, share, &all)
        if (share->bytes > 0)
            add_share(&large, share->bytes >= total / SMALLEST_SHARE ? share->node_plus_1 - 1 : 0,
                      share->bytes);
    table_clear(&all);
    return large;
}

// The first levels of an interval are those that held through any quiet time before it.
static void keep_first_of_each(struct buffer *history, uint64_t interval_ns)
{
    struct heap_level *levels = (struct heap_level *)history->data;
    size_t kept = 0;
    for (size_t i = 0; i < history->size / sizeof *levels; i++)
        if (!kept || levels[i].time_ns == levels[kept - 1].time_ns ||
            levels[i].time_ns / interval_ns != levels[kept - 1].time_ns / interval_ns)
            levels[kept++] = levels[i];
    history->size = kept * sizeof *levels;
}

void heap_add_levels(struct store *store, uint64_t now_ns)
{
    struct stored_heap *heap = &store->heap;
    uint64_t age_ns = less_or_zero(now_ns, store->process->start_ns);
    uint64_t interval_ns = (uint64_t)FIRST_INTERVAL_NS << heap->thinnings;
    struct table shares = heap_shares(heap, false);
    const struct heap_share *rest = table_find(&shares, &(uint64_t){1});

    store->moves_begun++;
    for (; age_ns / interval_ns >= MOST_INTERVALS; heap->thinnings++)
        keep_first_of_each(&heap->history, interval_ns *= 2);
    struct heap_level level = {age_ns, rest ? (uint64_t)rest->bytes : 0, 0};
    buffer_append(&heap->history, &level, sizeof level);
    TABLE_EACH (struct heap_share, share, &shares) {
        level = (struct heap_level){age_ns, (uint64_t)share->bytes, (uint32_t)share->node_plus_1 - 1};
        if (level.node)
            buffer_append(&heap->history, &level, sizeof level);
    }
    store->moves_done++;

    table_clear(&shares);
    uint64_t rest_ns = COST_SHARE * (sys_clock_ns(CLOCK_MONOTONIC) - now_ns);
    uint64_t left_ns = interval_ns - age_ns % interval_ns;
    // The thread may have been off its CPU meanwhile, which must not leave a hole in the history.
    rest_ns = smaller(rest_ns, age_ns / 16);
    heap->level_due_ns = now_ns + (left_ns > rest_ns ? left_ns : rest_ns);
}

void heap_forget(struct stored_heap *heap, uint64_t now_ns)
{
    for (uint32_t number = 1; number <= heap->last_chunk; number++) {
        struct heap_chunk *chunk = heap->chunks[number];
        for (uint32_t i = 0; i < chunk->row_count; i++)
            chunk->forgotten[i] = chunk->rows[i].counts;
    }
    heap->epoch++;
    heap->peak_ns = heap->level_due_ns = now_ns;
    heap->history.size = heap->thinnings = 0;
}
