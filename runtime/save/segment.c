#include "runtime/save/segment.h"
#include "base/pages.h"
#include "base/sys.h"
#include "gmon/write.h"
#include "runtime/core/modules.h"
#include "runtime/core/process.h"
#include "runtime/save/classic.h"
#include "runtime/save/extras.h"
#include "runtime/store/store.h"

#include <fcntl.h>
#include <sys/utsname.h>

struct segment {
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
        const struct gmon_module *module = modules_get(number);
        gmon_put_module(&segment->chunk, module ? module : &(struct gmon_module){.path = ""});
    }
    end_chunk(segment, GMON_CHUNK_MODULES);
}

static void put_process(struct segment *segment, struct gmon_process *facts)
{
    struct utsname machine = {0};
    SYS(uname, &machine);
    facts->command = (char *)process.command.data;
    facts->command_size = process.command.size;
    facts->host = machine.nodename;
    facts->pid = (uint32_t)process.pid;
    facts->parent_key = process.parent_key;
    facts->rank = process.rank;
    facts->start_ns = process.start_date_ns;
    facts->frequency = (uint32_t)process.frequency;
    facts->flags = process.flags;
    facts->forks = process.forks ? *process.forks : 0;
    facts->lost_calls = arcs_lost;
    facts->lost_samples = store.lost_samples;
    facts->memory_bytes = pages_peak_bytes();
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
                                  .start_ns = less_or_zero(record->start_ns, process.start_ns),
                                  .elapsed_ns = record->elapsed_ns,
                                  .cpu_ns = scaled->cpu_ns,
                                  .own_ns = scaled->own_ns,
                                  .unsampled_ns = scaled->unsampled_ns};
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
    gmon_put_table(&segment->chunk, GMON_CHUNK_NODES, tree_size(&store.tree));
    for (uint32_t number = 1; number <= tree_size(&store.tree); number++) {
        const struct tree_node *node = tree_node(&store.tree, number);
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

static void put_extras(struct segment *segment)
{
    if (extras_events(&segment->chunk))
        end_chunk(segment, GMON_CHUNK_EVENTS);
    if (extras_counts(&segment->chunk, segment->records, segment->record_count))
        end_chunk(segment, GMON_CHUNK_COUNTS);
    if (extras_timeline(&segment->chunk, segment->records, segment->record_count))
        end_chunk(segment, GMON_CHUNK_TIMELINE);
    if (extras_notes(&segment->chunk))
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
            wanted[frame_address(arc->hook).module] = true;
            names_mention(&segment->names, frame_inside(arc->hook));
            names_mention(&segment->names, frame_inside(arc->site));
            names_mention(&segment->names, arc->function);
        }
    }
    for (uint32_t number = 1; number <= tree_size(&store.tree); number++)
        names_mention(&segment->names, frame_inside(tree_node(&store.tree, number)->frame));
    names_look_up(&segment->names, wanted, segment->module_count);
    segment->out->failed |= segment->names.mentions.failed || segment->names.starts.failed;
}

// A thread can be renamed at any time, by any other.
static void read_name(struct record *record)
{
    struct buffer path = {0};
    buffer_append_text(&path, "/proc/");
    buffer_append_number(&path, (uint64_t)process.pid);
    buffer_append_text(&path, "/task/");
    buffer_append_number(&path, (uint64_t)record->tid);
    buffer_append_text(&path, "/comm");
    long fd = path.failed ? -1 : SYS(openat, AT_FDCWD, path.data, O_RDONLY | O_CLOEXEC);
    buffer_free(&path);
    if (fd < 0)
        return;
    long size = SYS(read, fd, record->name, sizeof record->name);
    if (size > 0)
        record->name[size - 1] = 0;
    SYS(close, fd);
}

static void add_record(struct buffer *records, const struct record *record, bool running)
{
    struct scaled_record *scaled = buffer_extend(records, sizeof *scaled);
    if (!scaled)
        return;
    scaled->record = *record;
    record_settle(&scaled->record);
    if (running)
        read_name(&scaled->record);
}

// The process's clock is read after its threads', so that it covers them.
static void read_times(struct gmon_process *facts)
{
    for (struct thread *thread = threads_first(); thread; thread = thread->next)
        thread_update_record(thread);
    facts->helper_ns = process.helper_ns + process.watcher_ns;
    facts->cpu_ns = less_or_zero(process_cpu_ns(), process.start_cpu_ns) + process.watcher_ns;
    facts->elapsed_ns = sys_clock_ns(CLOCK_MONOTONIC) - process.start_ns;
}

static void gather_records(struct buffer *records)
{
    for (struct thread *thread = threads_first(); thread; thread = thread->next) {
        store_collect_samples(thread);
        store_collect_arcs(thread);
        add_record(records, &thread->record, !thread->ended);
    }
    const struct record *finished = (const struct record *)store.finished.data;
    for (size_t i = 0; i < store.finished.size / sizeof *finished; i++)
        add_record(records, &finished[i], false);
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
    segment->module_count = modules_count();
    find_names(segment);
    size_t begun = gmon_begin_segment(segment->out, process.key);
    if (process.writes_classic_records)
        classic_put(segment->out, segment->records, segment->record_count, &store.tree, &segment->names);
    put_modules(segment);
    put_process(segment, facts);
    put_threads(segment);
    put_arcs(segment);
    if (regions_put(&segment->chunk))
        end_chunk(segment, GMON_CHUNK_REGIONS);
    put_nodes(segment);
    put_samples(segment);
    put_extras(segment);
    put_symbols(segment);
    put_setting(segment);
    gmon_end_segment(segment->out, begun);
}

void segment_build(const struct ending *ending, const struct fold *stack, struct buffer *out)
{
    struct gmon_process facts = {.ending = ending->kind, .ending_code = (uint32_t)ending->code};
    read_times(&facts);
    if (stack)
        facts.ending_node = store_add_stack(stack->frames, stack->depth);
    struct buffer records = {0};
    gather_records(&records);
    struct segment segment = {.out = out,
                              .records = (struct scaled_record *)records.data,
                              .record_count = records.size / sizeof(struct scaled_record)};
    out->failed |= records.failed || !scale_records(segment.records, segment.record_count);
    if (!out->failed)
        put_all(&segment, &facts);
    names_free(&segment.names);
    buffer_free(&segment.chunk);
    buffer_free(&records);
}
