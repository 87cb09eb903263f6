#include "runtime/save/extras.h"
#include "base/sys.h"
#include "gmon/write.h"
#include "runtime/save/heap.h"

#include <sys/utsname.h>

// A source's row in the table of events, which has the metrics that were asked for, in the order of their
// sources. -1 for the clock.
static int32_t event_of_source(const struct store *store, uint64_t source)
{
    int32_t event = 0;
    for (uint64_t earlier = 0; earlier < source; earlier++)
        event += store->metrics[earlier].name != NULL;
    return source == SOURCE_CLOCK ? -1 : event;
}

// The clock comes last, and is listed only for its losses.
bool extras_events(struct buffer *chunk, const struct store *store)
{
    struct gmon_event rows[SOURCE_COUNT];
    size_t count = 0;
    for (size_t source = 0; source < SOURCE_COUNT; source++) {
        const struct stored_metric *metric = &store->metrics[source];
        struct gmon_event row = {.name = (char *)metric->name,
                                 .refusal = (char *)metric->refusal,
                                 .flags = metric->flags,
                                 .period = metric->period,
                                 .lost_samples = metric->losses.lost_samples,
                                 .throttles = metric->losses.throttles,
                                 .enabled_ns = metric->losses.enabled_ns,
                                 .running_ns = metric->losses.running_ns};
        if (row.name && (source != SOURCE_CLOCK || row.lost_samples || row.throttles))
            rows[count++] = row;
    }
    if (count)
        gmon_put_table(chunk, GMON_CHUNK_EVENTS, count);
    for (size_t i = 0; i < count; i++)
        gmon_put_event(chunk, &rows[i]);
    return count;
}

// The part of a thread's life in which it was neither running nor seen waiting.
static uint64_t unseen_wait_ns(const struct store *store, const struct record *record)
{
    if (!store->process->settings.wall || store->process->flags & GMON_PROCESS_PAUSED)
        return 0;
    uint64_t known_ns = record->cpu_ns;
    TABLE_EACH (struct count_row, row, &record->counts)
        if (row->source_plus_1 - 1 == SOURCE_WAITING || row->source_plus_1 - 1 == SOURCE_QUEUED)
            known_ns += row->count;
    return less_or_zero(record->elapsed_ns, known_ns);
}

// What followed the last look belongs to the wait that it saw. The rest has no stack.
static size_t closing_rows(const struct store *store, const struct record *record, uint32_t thread,
                           struct gmon_count rows[2])
{
    uint32_t event = (uint32_t)event_of_source(store, SOURCE_WAITING);
    uint64_t unseen_ns = unseen_wait_ns(store, record),
             open_ns = record->open_wait_node ? smaller(record->open_wait_ns, unseen_ns) : 0;
    size_t count = 0;
    if (open_ns)
        rows[count++] = (struct gmon_count){thread, record->open_wait_node, event, 0, open_ns};
    if (unseen_ns > open_ns)
        rows[count++] = (struct gmon_count){thread, 0, event, 0, unseen_ns - open_ns};
    return count;
}

bool extras_counts(struct buffer *chunk, const struct store *store, const struct scaled_record *records,
                   size_t count)
{
    struct buffer heap = {0};
    heap_counts(&heap, store, records, count, (uint32_t)event_of_source(store, SOURCE_HEAP));
    chunk->failed |= heap.failed;
    size_t rows = heap.size / sizeof(struct gmon_count);
    struct gmon_count closing[2];
    for (uint32_t i = 0; i < count; i++)
        rows += records[i].record.counts.count + closing_rows(store, &records[i].record, i, closing);
    if (!rows)
        return false;
    gmon_put_table(chunk, GMON_CHUNK_COUNTS, rows);
    for (uint32_t i = 0; i < count; i++) {
        TABLE_EACH (struct count_row, row, &records[i].record.counts)
            gmon_put_count(chunk,
                           &(struct gmon_count){i, (uint32_t)row->node,
                                                (uint32_t)event_of_source(store, row->source_plus_1 - 1),
                                                row->samples, row->count});
        for (size_t left = closing_rows(store, &records[i].record, i, closing); left--;)
            gmon_put_count(chunk, &closing[left]);
    }
    for (size_t at = 0; at < heap.size; at += sizeof(struct gmon_count))
        gmon_put_count(chunk, (const struct gmon_count *)(heap.data + at));
    buffer_free(&heap);
    return true;
}

bool extras_blocks(struct buffer *chunk, const struct scaled_record *records, size_t count)
{
    size_t rows = 0;
    for (size_t i = 0; i < count; i++)
        rows += records[i].record.blocks.count;
    if (!rows)
        return false;
    gmon_put_table(chunk, GMON_CHUNK_BLOCKS, rows);
    for (uint32_t i = 0; i < count; i++)
        TABLE_EACH (struct block_row, row, &records[i].record.blocks)
            gmon_put_counted_block(chunk, &(struct gmon_counted_block){i, frame_address(row->start),
                                                                       row->executions, row->instructions,
                                                                       row->flops, row->uncounted});
    return true;
}

bool extras_timeline(struct buffer *chunk, const struct store *store, const struct scaled_record *records,
                     size_t count)
{
    size_t rows = 0;
    for (size_t i = 0; i < count; i++)
        rows += records[i].record.moments.size / sizeof(struct moment_row);
    if (!rows)
        return false;
    gmon_put_table(chunk, GMON_CHUNK_TIMELINE, rows);
    for (uint32_t i = 0; i < count; i++) {
        const struct buffer *moments = &records[i].record.moments;
        for (size_t at = 0; at < moments->size; at += sizeof(struct moment_row)) {
            const struct moment_row *row = (const struct moment_row *)(moments->data + at);
            gmon_put_moment(chunk, &(struct gmon_moment){
                                       i, row->tid, row->cpu, event_of_source(store, row->source), row->node,
                                       less_or_zero(row->time_ns, store->process->start_ns), row->period});
        }
    }
    return true;
}

bool extras_locks(struct buffer *chunk, const struct scaled_record *records, size_t count)
{
    size_t rows = 0;
    for (size_t i = 0; i < count; i++)
        rows += records[i].record.locks.count;
    if (!rows)
        return false;
    gmon_put_table(chunk, GMON_CHUNK_LOCKS, rows);
    for (uint32_t i = 0; i < count; i++)
        TABLE_EACH (struct lock_row, row, &records[i].record.locks)
            gmon_put_lock_use(
                chunk, &(struct gmon_lock_use){i, (uint32_t)row->node, frame_address(row->use),
                                               (enum gmon_lock_role)(row->use >> FRAME_KIND_SHIFT), row->ns});
    return true;
}

// Regions that are open count up to now.
bool extras_regions(struct buffer *chunk, const struct store *store)
{
    const struct region_table *table = store->regions;
    size_t count = regions_count(table);
    uint64_t unfinished_ns[REGION_LIMIT] = {0};
    uint64_t now_ns = process_active_ns(store->process, sys_clock_ns(CLOCK_MONOTONIC));
    if (!count)
        return false;
    for (const struct thread *thread = store->first_thread; thread; thread = thread->next)
        for (size_t i = thread->ended ? 0 : smaller(thread->regions.depth, REGION_DEPTH); i--;)
            unfinished_ns[thread->regions.open[i].number % REGION_LIMIT] +=
                regions_open_ns(table, &thread->regions, i, now_ns);
    gmon_put_table(chunk, GMON_CHUNK_REGIONS, count);
    for (size_t i = 0; i < count; i++) {
        const struct region_row *row = &table->rows[i];
        gmon_put_region(chunk, &(struct gmon_region){i ? (char *)row->name : "(too many names)", row->entries,
                                                     row->elapsed_ns + unfinished_ns[i]});
    }
    return true;
}

// A forked child would only repeat most of its parent's.
bool extras_notes(struct buffer *chunk, const struct store *store)
{
    struct utsname machine = {0};
    struct gmon_note notes[4];
    size_t count = 0;
    if (!(store->process->flags & GMON_PROCESS_FORKED) && SYS(uname, &machine) == 0) {
        notes[count++] = (struct gmon_note){"os release", machine.release};
        notes[count++] = (struct gmon_note){"arch", machine.machine};
        if (store->process->options.size)
            notes[count++] = (struct gmon_note){"options", (char *)store->process->options.data};
    }
    if (store->process->settings.clock == RUN_CLOCK_CYCLES)
        notes[count++] = (struct gmon_note){GMON_NOTE_CYCLES_SHORTFALL, (char *)store->cycles_shortfall};
    if (count)
        gmon_put_table(chunk, GMON_CHUNK_NOTES, count);
    for (size_t i = 0; i < count; i++)
        gmon_put_note(chunk, &notes[i]);
    return count;
}
