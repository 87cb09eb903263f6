#include "runtime/save/segment.h"
#include "base/sys.h"
#include "gmon/write.h"
#include "runtime/core/procfs.h"
#include "runtime/save/classic.h"
#include "runtime/save/extras.h"
#include "runtime/save/heap.h"

#include <sys/resource.h>
#include <sys/utsname.h>

struct segment {
    struct store *store;
    struct buffer *out, chunk;
    struct scaled_record *records;
    size_t record_count;
    uint32_t module_count;
    struct names names;
};

static void end_chunk(struct segment *segment, enum gmon_chunk_kind kind)
{
    segment->out->failed |= segment->chunk.failed;
    gmon_put_chunk(segment->out, kind, 0, segment->chunk.data, segment->chunk.size);
    segment->chunk.size = 0;
}

static void put_modules(struct segment *segment)
{
    gmon_put_table(&segment->chunk, GMON_CHUNK_MODULES, segment->module_count);
    for (uint32_t number = 1; number <= segment->module_count; number++) {
        const struct module_row *row = module_table_row(segment->store->modules, number);
        gmon_put_module(&segment->chunk, row ? &row->facts : &(struct gmon_module){.path = ""});
    }
    end_chunk(segment, GMON_CHUNK_MODULES);
}

// getrusage would also count what the process held before its last exec.
static uint64_t peak_resident_bytes(const struct store *store)
{
    char status[4096];
    procfs_read(store_proc_id(store), 0, "status", status, sizeof status);
    uint64_t kib = 0;
    for (const char *at = procfs_field(status, "VmHWM:"); *at && *at != 'k'; at++)
        kib = *at >= '0' && *at <= '9' ? kib * 10 + (uint64_t)(*at - '0') : kib;
    struct rusage used = {0};
    if (!kib && store_proc_id(store) == PROCFS_SELF)
        SYS(getrusage, RUSAGE_SELF, &used);
    return store->process->is_under_valgrind ? 0 : (kib ?: (uint64_t)used.ru_maxrss) << 10;
}

static void put_process(struct segment *segment, struct gmon_process *facts)
{
    const struct process *subject = segment->store->process;
    struct utsname machine = {0};
    SYS(uname, &machine);
    facts->command = (char *)subject->command.data;
    facts->command_size = subject->command.size;
    facts->host = machine.nodename;
    facts->pid = (uint32_t)subject->pid;
    facts->parent_key = subject->parent_key;
    facts->rank = subject->rank;
    facts->rank_count = subject->rank_count;
    facts->start_ns = subject->start_date_ns;
    facts->frequency = (uint32_t)subject->frequency;
    facts->flags = subject->flags;
    facts->forks = subject->forks ? *subject->forks : 0;
    facts->lost_calls = segment->store->arcs->lost;
    facts->lost_samples = segment->store->lost_samples;
    facts->memory_bytes = *subject->peak_bytes;
    facts->resident_bytes = peak_resident_bytes(segment->store);
    for (size_t i = 0; i < segment->record_count; i++) {
        facts->cpu_ns = less_or_zero(facts->cpu_ns, segment->records[i].paused_ns);
        facts->lost_samples += segment->records[i].record.tally.lost_samples;
    }
    gmon_put_table(&segment->chunk, GMON_CHUNK_PROCESS, 1);
    gmon_put_process(&segment->chunk, facts);
    facts->host = NULL;
    end_chunk(segment, GMON_CHUNK_PROCESS);
}

static void put_threads(struct segment *segment)
{
    gmon_put_table(&segment->chunk, GMON_CHUNK_THREADS, segment->record_count);
    for (size_t i = 0; i < segment->record_count; i++) {
        struct scaled_record *scaled = &segment->records[i];
        struct record *record = &scaled->record;
        struct gmon_thread row = {.name = record->name,
                                  .start_routine = frame_address(record->start_routine),
                                  .tid = (uint32_t)record->tid,
                                  .thread_count = record->thread_count,
                                  .clock = record_main_clock(record),
                                  .start_ns =
                                      less_or_zero(record->start_ns, segment->store->process->start_ns),
                                  .elapsed_ns = record->elapsed_ns,
                                  .cpu_ns = scaled->cpu_ns,
                                  .own_ns = scaled->own_ns,
                                  .unsampled_ns = scaled->unsampled_ns,
                                  .queued_ns = record->queued_ns};
        gmon_put_thread(&segment->chunk, &row);
    }
    end_chunk(segment, GMON_CHUNK_THREADS);
}

static void put_arcs(struct segment *segment)
{
    size_t count = 0;
    for (size_t i = 0; i < segment->record_count; i++)
        count += segment->records[i].record.arcs.count;
    gmon_put_table(&segment->chunk, GMON_CHUNK_ARCS, count);
    for (uint32_t i = 0; i < segment->record_count; i++)
        TABLE_EACH (struct arc_row, arc, &segment->records[i].record.arcs)
            gmon_put_arc(&segment->chunk,
                         &(struct gmon_arc){i, frame_address(arc->site), frame_address(arc->hook),
                                            frame_address(arc->function), arc->count});
    end_chunk(segment, GMON_CHUNK_ARCS);
}

static void put_nodes(struct segment *segment)
{
    gmon_put_table(&segment->chunk, GMON_CHUNK_NODES, tree_size(&segment->store->tree));
    for (uint32_t number = 1; number <= tree_size(&segment->store->tree); number++) {
        const struct tree_node *node = tree_node(&segment->store->tree, number);
        gmon_put_node(&segment->chunk, number,
                      &(struct gmon_node){node->parent, frame_kind(node->frame), frame_address(node->frame)});
    }
    end_chunk(segment, GMON_CHUNK_NODES);
}

static void put_samples(struct segment *segment)
{
    size_t count = 0;
    for (size_t i = 0; i < segment->record_count; i++)
        count += segment->records[i].record.samples.count;
    gmon_put_table(&segment->chunk, GMON_CHUNK_SAMPLES, count);
    for (uint32_t i = 0; i < segment->record_count; i++)
        TABLE_EACH (struct sample_row, row, &segment->records[i].record.samples) {
            struct weight weight = scale_weight(&segment->records[i].scale, row->weight);
            gmon_put_sample(&segment->chunk, &(struct gmon_sample){i, (uint32_t)row->node, row->count,
                                                                   weight.user_ns, weight.system_ns});
        }
    end_chunk(segment, GMON_CHUNK_SAMPLES);
}

static void put_extras(struct segment *segment, const struct gmon_process *facts)
{
    if (extras_events(&segment->chunk, segment->store))
        end_chunk(segment, GMON_CHUNK_EVENTS);
    if (extras_counts(&segment->chunk, segment->store, segment->records, segment->record_count))
        end_chunk(segment, GMON_CHUNK_COUNTS);
    if (extras_timeline(&segment->chunk, segment->store, segment->records, segment->record_count))
        end_chunk(segment, GMON_CHUNK_TIMELINE);
    if (extras_blocks(&segment->chunk, segment->records, segment->record_count))
        end_chunk(segment, GMON_CHUNK_BLOCKS);
    if (heap_put_history(&segment->chunk, segment->store, facts->elapsed_ns))
        end_chunk(segment, GMON_CHUNK_HEAP);
    if (extras_locks(&segment->chunk, segment->records, segment->record_count))
        end_chunk(segment, GMON_CHUNK_LOCKS);
    if (extras_notes(&segment->chunk, segment->store))
        end_chunk(segment, GMON_CHUNK_NOTES);
}

static void put_symbols(struct segment *segment)
{
    gmon_put_table(&segment->chunk, GMON_CHUNK_SYMBOLS, segment->names.row_count);
    buffer_append(&segment->chunk, segment->names.rows.data, segment->names.rows.size);
    segment->chunk.failed |= segment->names.rows.failed;
    end_chunk(segment, GMON_CHUNK_SYMBOLS);
}

static void find_names(struct segment *segment)
{
    bool wanted[MODULE_LIMIT] = {[MODULE_EXECUTABLE] = true};
    for (size_t i = 0; i < segment->record_count; i++) {
        names_mention(&segment->names, segment->records[i].record.start_routine);
        TABLE_EACH (struct arc_row, arc, &segment->records[i].record.arcs) {
            wanted[frame_address(arc->hook).module % MODULE_LIMIT] = true;
            names_mention(&segment->names, frame_inside(arc->hook));
            names_mention(&segment->names, frame_inside(arc->site));
            names_mention(&segment->names, arc->function);
        }
    }
    for (uint32_t number = 1; number <= tree_size(&segment->store->tree); number++)
        names_mention(&segment->names, frame_inside(tree_node(&segment->store->tree, number)->frame));
    names_look_up(&segment->names, segment->store, wanted, segment->module_count);
    segment->out->failed |= segment->names.mentions.failed || segment->names.starts.failed;
}

static struct record *add_record(struct buffer *records, const struct record *record)
{
    struct scaled_record *scaled = buffer_extend(records, sizeof *scaled);
    if (!scaled)
        return NULL;
    scaled->record = *record;
    record_settle(&scaled->record);
    return &scaled->record;
}

// A thread can be renamed at any time, by any other.
static void ask_kernel(const struct store *store, struct record *record)
{
    int proc_id = store_proc_id(store);
    if (proc_id != PROCFS_SELF && proc_id != store->process->pid)
        return;
    char name[sizeof record->name + 1];
    long size = procfs_read(proc_id, record->tid, "comm", name, sizeof name);
    for (long i = 0; i < size; i++)
        record->name[i] = i + 1 < size ? name[i] : 0;
    record->queued_ns = procfs_read_numbers(proc_id, record->tid, "schedstat").items[SCHEDSTAT_QUEUED_NS];
}

// The process's clock is read after its threads', so that it covers them.
static void read_times(struct store *store, struct gmon_process *facts)
{
    const struct process *subject = store->process;
    for (struct thread *thread = store->first_thread; thread; thread = thread->next)
        thread_update_record(thread, store_thread_cpu_ns(store, thread));
    facts->helper_ns = subject->helper_ns + subject->watcher_ns;
    facts->early_ns = subject->flags & (GMON_PROCESS_RESET | GMON_PROCESS_FORKED) ? 0 : subject->early_ns;
    facts->end_clock_ns = store_process_cpu_ns(store);
    facts->cpu_ns = less_or_zero(facts->end_clock_ns, subject->start_cpu_ns) + subject->watcher_ns;
    facts->elapsed_ns = less_or_zero(sys_clock_ns(CLOCK_MONOTONIC), subject->start_ns);
}

static void gather_records(struct store *store, struct buffer *records)
{
    for (struct thread *thread = store->first_thread; thread; thread = thread->next) {
        store_collect(store, thread);
        struct record *record = add_record(records, &thread->record);
        if (record && !thread->ended)
            ask_kernel(store, record);
    }
    const struct record *finished = (const struct record *)store->finished.data;
    for (size_t i = 0; i < store->finished.size / sizeof *finished; i++)
        add_record(records, &finished[i]);
}

static void put_setting(struct segment *segment)
{
    if (!segment->names.producer.size || segment->names.producer.failed)
        return;
    gmon_put_table(&segment->chunk, GMON_CHUNK_SETTING, 1);
    gmon_put_setting(&segment->chunk,
                     &(struct gmon_setting){.producer = (char *)segment->names.producer.data});
    end_chunk(segment, GMON_CHUNK_SETTING);
}

static void put_all(struct segment *segment, struct gmon_process *facts)
{
    segment->module_count = module_table_count(segment->store->modules);
    find_names(segment);
    size_t begun = gmon_begin_segment(segment->out, segment->store->process->key);
    if (segment->store->process->writes_classic_records)
        classic_put(segment->out, segment->store, segment->records, segment->record_count, &segment->names);
    put_modules(segment);
    put_process(segment, facts);
    put_threads(segment);
    put_arcs(segment);
    if (extras_regions(&segment->chunk, segment->store))
        end_chunk(segment, GMON_CHUNK_REGIONS);
    put_nodes(segment);
    put_samples(segment);
    put_extras(segment, facts);
    put_symbols(segment);
    put_setting(segment);
    gmon_end_segment(segment->out, begun);
}

void segment_build(struct store *store, const struct ending *ending, struct buffer *out)
{
    struct gmon_process facts = {.ending = ending->kind, .ending_code = (uint32_t)ending->code};
    read_times(store, &facts);
    if (ending->stack)
        facts.ending_node = store_add_stack(store, ending->stack->frames, ending->stack->depth);
    struct buffer records = {0};
    gather_records(store, &records);
    struct segment segment = {.store = store,
                              .out = out,
                              .records = (struct scaled_record *)records.data,
                              .record_count = records.size / sizeof(struct scaled_record)};
    out->failed |= records.failed || !scale_records(segment.records, segment.record_count);
    if (!out->failed)
        put_all(&segment, &facts);
    names_free(&segment.names);
    buffer_free(&segment.chunk);
    buffer_free(&records);
}
