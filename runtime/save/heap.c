#include "runtime/save/heap.h"
#include "gmon/write.h"

struct sum {
    uint64_t thread_plus_1, node; // The key.
    int64_t amounts[GMON_HEAP_EVENT_COUNT];
};

// A thread that has no record of its own is in the pool of its start routine.
static uint32_t record_of(const struct heap_chunk *chunk, const struct scaled_record *records, size_t count)
{
    uint32_t pool = 0;
    for (uint32_t i = 0; i < count; i++) {
        if (chunk->tid && records[i].record.tid == chunk->tid)
            return i;
        if (records[i].record.start_routine == chunk->start_routine)
            pool = i;
    }
    return pool;
}

static void add_row(struct sum *sum, const struct stored_heap *heap, const struct heap_row *row,
                    const struct heap_counts *forgotten)
{
    const int64_t amounts[GMON_HEAP_EVENT_COUNT] = {
        (int64_t)(row->counts.allocations - forgotten->allocations),
        (int64_t)(row->counts.bytes - forgotten->bytes),
        (int64_t)(row->counts.temporaries - forgotten->temporaries), heap_row_at_peak(heap, row),
        row->is_systems ? 0 : row->live_bytes};
    for (size_t i = 0; i < GMON_HEAP_EVENT_COUNT; i++)
        sum->amounts[i] += amounts[i];
}

void heap_counts(struct buffer *rows, const struct store *store, const struct scaled_record *records,
                 size_t count, uint32_t first_event)
{
    const struct stored_heap *heap = &store->heap;
    struct table sums = TABLE_OF(struct sum, 2);
    struct buffer room = {0};
    uint32_t last = count ? heap->last_chunk : 0;
    uint32_t *threads = last ? buffer_extend(&room, (last + 1) * sizeof *threads) : NULL;
    for (uint32_t number = 1; threads && number <= last; number++)
        threads[number] = record_of(heap->chunks[number], records, count);
    for (uint32_t number = 1; threads && number <= last; number++) {
        const struct heap_chunk *chunk = heap->chunks[number];
        for (uint32_t i = 0; i < chunk->row_count; i++) {
            const struct heap_row *row = &chunk->rows[i];
            uint32_t thread = threads[row->allocator <= last ? row->allocator : number];
            struct sum *sum = table_add(&sums, &(struct sum){.thread_plus_1 = thread + 1, .node = row->node});
            if (sum)
                add_row(sum, heap, row, &chunk->forgotten[i]);
            rows->failed |= !sum;
        }
    }
    TABLE_EACH (struct sum, sum, &sums)
        for (uint32_t i = 0; i < GMON_HEAP_EVENT_COUNT; i++) {
            struct gmon_count row = {(uint32_t)sum->thread_plus_1 - 1, (uint32_t)sum->node, first_event + i,
                                     0, (uint64_t)sum->amounts[i]};
            if (sum->amounts[i] > 0)
                buffer_append(rows, &row, sizeof row);
        }
    rows->failed |= room.failed;
    buffer_free(&room);
    table_clear(&sums);
}

// What was live at a time is what the next levels found, or else what is live now.
static struct table shares_at(const struct stored_heap *heap, uint64_t time_ns)
{
    const struct heap_level *levels = (const struct heap_level *)heap->history.data;
    size_t count = heap->history.size / sizeof *levels, first = 0;
    while (first < count && levels[first].time_ns < time_ns)
        first++;
    if (first == count)
        return heap_shares(heap, false);
    struct table shares = TABLE_OF(struct heap_share, 1);
    for (size_t i = first; i < count && levels[i].time_ns == levels[first].time_ns; i++) {
        struct heap_share *share = table_add(&shares, &(uint64_t){(uint64_t)levels[i].node + 1});
        if (share)
            share->bytes = (int64_t)levels[i].bytes;
    }
    return shares;
}

static void add_changes(struct buffer *rows, uint32_t step, struct table *before, const struct table *after)
{
    TABLE_EACH (struct heap_share, share, after)
        table_add(before, share);
    TABLE_EACH (struct heap_share, old, before) {
        const struct heap_share *now = table_find(after, old);
        struct gmon_heap_level row = {step, (uint32_t)old->node_plus_1 - 1, now ? (uint64_t)now->bytes : 0};
        if (row.bytes != (uint64_t)old->bytes)
            buffer_append(rows, &row, sizeof row);
    }
}

// The step in which the peak fell shows the peak, however brief it was.
bool heap_put_history(struct buffer *chunk, const struct store *store, uint64_t elapsed_ns)
{
    const struct stored_heap *heap = &store->heap;
    if (!heap->last_chunk)
        return false;
    uint64_t peak_ns = less_or_zero(heap->peak_ns, store->process->start_ns);
    uint64_t peak_step = smaller(proportion(peak_ns, GMON_HEAP_STEPS, elapsed_ns), GMON_HEAP_STEPS - 1);
    struct buffer rows = {0};
    struct table before = TABLE_OF(struct heap_share, 1);
    for (uint32_t step = 0; step < GMON_HEAP_STEPS; step++) {
        struct table after = step == peak_step
                                 ? heap_shares(heap, true)
                                 : shares_at(heap, proportion(elapsed_ns, step + 1, GMON_HEAP_STEPS));
        add_changes(&rows, step, &before, &after);
        table_clear(&before);
        before = after;
    }
    table_clear(&before);
    const struct gmon_heap_level *levels = (const struct gmon_heap_level *)rows.data;
    gmon_put_table(chunk, GMON_CHUNK_HEAP, rows.size / sizeof *levels);
    for (size_t i = 0; i < rows.size / sizeof *levels; i++)
        gmon_put_heap_level(chunk, &levels[i]);
    chunk->failed |= rows.failed;
    buffer_free(&rows);
    return true;
}
