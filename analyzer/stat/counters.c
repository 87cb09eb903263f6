// A command's counters are opened on hprof itself, switched off: the command inherits copies that exec
// switches on. By thread, a command's tasks report their counts as they end, through ring buffers, which need
// a counter for each CPU. Threads of a running process need not end, so they get counters of their own.
#include "analyzer/stat/counters.h"
#include "analyzer/util/pair_map.h"
#include "analyzer/util/text.h"

#include <errno.h>
#include <sys/ioctl.h>

enum { RING_BYTES = 512 << 10 };

struct counter {
    int fd;
    uint32_t event, kind;
    uint32_t group;  // Counters of one event in one group cover the same tasks and time.
    uint32_t thread; // Its row, or PAIR_MAP_ABSENT.
};

struct counters {
    const struct target *target;
    struct stat_result *result;
    bool per_thread;
    ARRAY(struct counter) open; // Those of a group and event stand together.
    uint32_t group_count;
    struct rings rings;
    struct pair_map counter_of_id, row_of_tid;
};

const char *counters_try(const struct event *event, bool *is_user_only)
{
    struct stat_result result = {0};
    result.kind_count = event_core_kinds(result.kinds);
    ARRAY_PUSH(result.events, (struct stat_event){.event = *event, .refusal = event_check_counter(event)});
    counters_close(counters_open(&(struct target){0}, false, &result));
    struct stat_event tried = result.events.items[0];
    stat_result_free(&result);
    *is_user_only = tried.is_user_only;
    return tried.refusal;
}

static long open_counter(struct counters *counters, struct counter counter, struct event_target where)
{
    struct stat_event *event = &counters->result->events.items[counter.event];
    bool is_command = target_is_command(counters->target), reports = counters->rings.rings.count;
    struct perf_event_attr attr = {
        .read_format = PERF_FORMAT_TOTAL_TIME_ENABLED | PERF_FORMAT_TOTAL_TIME_RUNNING,
        .disabled = is_command,
        .enable_on_exec = is_command,
        .inherit = is_command || (where.tid > 0 && !counters->per_thread &&
                                  !id_list_has(&counters->target->tids, where.tid)),
        .inherit_stat = reports,
        .comm = reports,
        .task = reports,
    };
    // One event on each CPU is enough to tell of names.
    if (counters->open.count && counters->open.items[0].event != counter.event)
        attr.comm = attr.task = 0;
    uint64_t id = 0;
    long fd = reports ? rings_open_event(&counters->rings, &event->event, where, &attr, &id)
                      : open_event_sparingly(&event->event, where, &attr);
    if (fd < 0)
        return fd;
    // A clock counts time in the kernel all the same.
    event->is_user_only = attr.exclude_kernel && !event->event.mode && !event_is_clock(&event->event);
    counter.fd = (int)fd;
    if (reports)
        pair_map_intern(&counters->counter_of_id, id, 0, counters->open.count);
    ARRAY_PUSH(counters->open, counter);
    return fd;
}

// A kind of core refuses the CPUs of other kinds, and may lack the event, so one success is enough.
static void open_event(struct counters *counters, struct counter counter, int tid, const id_list *cpus)
{
    const struct stat_result *result = counters->result;
    struct stat_event *event = &result->events.items[counter.event];
    size_t kinds = event_is_hardware(&event->event) ? result->kind_count : 0, before = counters->open.count;
    const char *refusal = NULL;
    bool is_short = false;
    ARRAY_EACH (cpu, *cpus)
        for (counter.kind = 0; counter.kind < MAX(kinds, 1); counter.kind++) {
            struct event_target where = {tid, *cpu, kinds ? &result->kinds[counter.kind] : NULL};
            long fd = open_counter(counters, counter, where);
            if (fd < 0 && fd != -ESRCH && !is_short)
                refusal = event_refusal(&event->event, where, fd);
            is_short |= fd == -EMFILE || fd == -ENFILE || fd == -ENOMEM;
        }
    if (refusal && (is_short || counters->open.count == before))
        event->refusal = refusal;
}

static void open_group(struct counters *counters, int tid, const id_list *cpus, uint32_t thread)
{
    struct counter counter = {.group = counters->group_count++, .thread = thread};
    for (; counter.event < counters->result->events.count; counter.event++)
        if (!counters->result->events.items[counter.event].refusal)
            open_event(counters, counter, tid, cpus);
}

static struct stat_thread *row_of(struct counters *counters, int pid, int tid)
{
    struct stat_result *result = counters->result;
    uint32_t row = pair_map_intern(&counters->row_of_tid, (uint64_t)tid, 0, result->threads.count);
    if (row == result->threads.count)
        ARRAY_PUSH(result->threads,
                   (struct stat_thread){pid, tid, xstrdup(""),
                                        xcalloc(result->events.count, sizeof(struct reading)), false});
    return &result->threads.items[row];
}

static void rename_row(struct stat_thread *row, char *name)
{
    if (name) {
        free(row->name);
        row->name = name;
    }
}

static void open_threads(struct counters *counters, bool are_late)
{
    const struct target *target = counters->target;
    id_list tids = target_threads(target), anywhere = {(int[]){-1}, 1, 1};
    ARRAY_EACH (tid, tids) {
        uint32_t row = PAIR_MAP_ABSENT;
        if (counters->per_thread) {
            uint32_t known = pair_map_find(&counters->row_of_tid, (uint64_t)*tid, 0);
            if (known != PAIR_MAP_ABSENT) {
                rename_row(&counters->result->threads.items[known], proc_name(*tid));
                continue;
            }
            int pid = proc_process_of(*tid);
            if (!pid) // It has just ended.
                continue;
            row = counters->result->threads.count;
            struct stat_thread *thread = row_of(counters, pid, *tid);
            rename_row(thread, proc_name(*tid));
            thread->is_late = are_late;
        }
        open_group(counters, *tid, &anywhere, row);
    }
    free(tids.items);
}

struct counters *counters_open(const struct target *target, bool per_thread, struct stat_result *result)
{
    struct counters *counters = xmalloc(sizeof *counters);
    *counters = (struct counters){.target = target, .result = result, .per_thread = per_thread};
    if (target_has_tasks(target)) {
        open_threads(counters, false);
    } else if (target->cpus.count) {
        ARRAY_EACH (cpu, target->cpus)
            open_group(counters, -1, &(id_list){cpu, 1, 1}, PAIR_MAP_ABSENT);
    } else {
        id_list cpus = target_online_cpus();
        struct error ignored; // The events are then refused for the same reason, or /proc tells of threads.
        counters->per_thread = per_thread && rings_open(&counters->rings, &cpus, RING_BYTES, &ignored);
        open_group(counters, 0, counters->per_thread ? &cpus : &(id_list){(int[]){-1}, 1, 1},
                   PAIR_MAP_ABSENT);
        free(cpus.items);
    }
    // Opening many takes a while, and the elapsed time starts only now.
    ARRAY_EACH (counter, counters->open)
        ioctl(counter->fd, PERF_EVENT_IOC_RESET, 0);
    return counters;
}

bool counters_know_threads(const struct counters *counters)
{
    return counters->per_thread && counters->open.count;
}

static struct reading reading_of(const uint64_t words[3])
{
    return (struct reading){(double)words[0], (double)words[1], (double)words[2]};
}

static void take_record(void *context, const struct perf_event_header *header,
                        const struct ring_identity *identity, const void *body)
{
    struct counters *counters = context;
    const int32_t *ids = body;
    uint32_t counter = pair_map_find(&counters->counter_of_id, identity->id, 0);
    if (header->type == PERF_RECORD_LOST) {
        counters->result->lacks_threads = true;
    } else if (header->type == PERF_RECORD_COMM) {
        rename_row(row_of(counters, ids[0], ids[1]), text_clean((const char *)(ids + 2)));
    } else if (header->type == PERF_RECORD_FORK) {
        char *name = xstrdup(row_of(counters, ids[1], ids[3])->name);
        rename_row(row_of(counters, ids[0], ids[2]), name);
    } else if (header->type == PERF_RECORD_READ && counter != PAIR_MAP_ABSENT) {
        struct reading part = reading_of((const uint64_t *)(ids + 2));
        reading_join(&row_of(counters, ids[0], ids[1])->readings[counters->open.items[counter].event], &part);
    }
}

void counters_tend(struct counters *counters)
{
    rings_drain(&counters->rings, UINT64_MAX, take_record, counters);
    if (counters_know_threads(counters) && target_has_tasks(counters->target))
        open_threads(counters, true);
}

void counters_finish(struct counters *counters)
{
    counters_tend(counters);
    rings_ask_for_losses(&counters->rings);
    counters_tend(counters);
}

const id_list *counters_fds(const struct counters *counters)
{
    return &counters->rings.fds;
}

void counters_read(struct counters *counters, struct tally *tally)
{
    struct reading group = {0};
    ARRAY_EACH (counter, counters->open) {
        uint64_t words[3];
        if (counters->result->events.items[counter->event].refusal ||
            read(counter->fd, words, sizeof words) != sizeof words)
            memset(words, 0, sizeof words);
        struct reading part = reading_of(words);
        reading_join(&group, &part);
        tally->by_kind[counter->event][counter->kind] += part.value;
        const struct counter *next = counter + 1;
        if (next < counters->open.items + counters->open.count && next->group == counter->group &&
            next->event == counter->event)
            continue;
        reading_add(&tally->readings[counter->event], &group, 1);
        if (counter->thread != PAIR_MAP_ABSENT)
            counters->result->threads.items[counter->thread].readings[counter->event] = group;
        group = (struct reading){0};
    }
}

void counters_close(struct counters *counters)
{
    ARRAY_EACH (counter, counters->open)
        close(counter->fd);
    free(counters->open.items);
    rings_close(&counters->rings);
    pair_map_free(&counters->counter_of_id);
    pair_map_free(&counters->row_of_tid);
    free(counters);
}
