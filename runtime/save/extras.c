#include "runtime/save/extras.h"
#include "base/sys.h"
#include "gmon/write.h"
#include "runtime/core/process.h"
#include "runtime/sources/clock/clocks.h"
#include "runtime/sources/wall/waits.h"

#include <sys/utsname.h>

// The table of events has the user's, then the two kinds of waiting, then perhaps the clock.
static int32_t event_of_source(uint64_t source)
{
    if (source == SOURCE_CLOCK)
        return -1;
    return (int32_t)(source < SOURCE_WAITING ? source : events_count + source - SOURCE_WAITING);
}

bool extras_events(struct buffer *chunk)
{
    struct gmon_event rows[RUN_EVENT_LIMIT + 1];
    size_t count = events_describe(rows);
    if (!count && !process.settings.wall)
        return false;
    gmon_put_table(chunk, GMON_CHUNK_EVENTS, count + (process.settings.wall ? 2 : 0));
    for (size_t i = 0; i < events_count; i++)
        gmon_put_event(chunk, &rows[i]);
    if (process.settings.wall) {
        char *refusal = (char *)waits_refusal();
        gmon_put_event(
            chunk, &(struct gmon_event){.name = "waiting", .refusal = refusal, .flags = GMON_EVENT_WAITING});
        gmon_put_event(
            chunk, &(struct gmon_event){.name = "waiting", .refusal = refusal, .flags = GMON_EVENT_QUEUED});
    }
    for (size_t i = events_count; i < count; i++)
        gmon_put_event(chunk, &rows[i]);
    return true;
}

// The part of a thread's life in which it was neither running nor seen waiting.
static uint64_t unseen_wait_ns(const struct record *record)
{
    if (!process.settings.wall || process.flags & GMON_PROCESS_PAUSED)
        return 0;
    uint64_t known_ns = record->cpu_ns;
    TABLE_EACH (struct count_row, row, &record->counts)
        known_ns += row->source_plus_1 > SOURCE_WAITING ? row->count : 0;
    return less_or_zero(record->elapsed_ns, known_ns);
}

// What followed the last look belongs to the wait that it saw. The rest has no stack.
static size_t closing_rows(const struct record *record, uint32_t thread, struct gmon_count rows[2])
{
    uint32_t event = (uint32_t)event_of_source(SOURCE_WAITING);
    uint64_t unseen_ns = unseen_wait_ns(record),
             open_ns = record->open_wait_node ? smaller(record->open_wait_ns, unseen_ns) : 0;
    size_t count = 0;
    if (open_ns)
        rows[count++] = (struct gmon_count){thread, record->open_wait_node, event, 0, open_ns};
    if (unseen_ns > open_ns)
        rows[count++] = (struct gmon_count){thread, 0, event, 0, unseen_ns - open_ns};
    return count;
}

bool extras_counts(struct buffer *chunk, const struct scaled_record *records, size_t count)
{
    size_t rows = 0;
    struct gmon_count closing[2];
    for (uint32_t i = 0; i < count; i++)
        rows += records[i].record.counts.count + closing_rows(&records[i].record, i, closing);
    if (!rows)
        return false;
    gmon_put_table(chunk, GMON_CHUNK_COUNTS, rows);
    for (uint32_t i = 0; i < count; i++) {
        TABLE_EACH (struct count_row, row, &records[i].record.counts)
            gmon_put_count(chunk, &(struct gmon_count){i, (uint32_t)row->node,
                                                       (uint32_t)event_of_source(row->source_plus_1 - 1),
                                                       row->samples, row->count});
        for (size_t left = closing_rows(&records[i].record, i, closing); left--;)
            gmon_put_count(chunk, &closing[left]);
    }
    return true;
}

bool extras_timeline(struct buffer *chunk, const struct scaled_record *records, size_t count)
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
            gmon_put_moment(
                chunk, &(struct gmon_moment){i, row->tid, row->cpu, event_of_source(row->source), row->node,
                                             less_or_zero(row->time_ns, process.start_ns), row->period});
        }
    }
    return true;
}

// A forked child would only repeat most of its parent's.
bool extras_notes(struct buffer *chunk)
{
    struct utsname machine = {0};
    struct gmon_note notes[4];
    size_t count = 0;
    if (!(process.flags & GMON_PROCESS_FORKED) && SYS(uname, &machine) == 0) {
        notes[count++] = (struct gmon_note){"os release", machine.release};
        notes[count++] = (struct gmon_note){"arch", machine.machine};
        if (process.options.size)
            notes[count++] = (struct gmon_note){"options", (char *)process.options.data};
    }
    if (clocks_cycles_shortfall())
        notes[count++] = (struct gmon_note){GMON_NOTE_CYCLES_SHORTFALL, (char *)clocks_cycles_shortfall()};
    if (count)
        gmon_put_table(chunk, GMON_CHUNK_NOTES, count);
    for (size_t i = 0; i < count; i++)
        gmon_put_note(chunk, &notes[i]);
    return count;
}
