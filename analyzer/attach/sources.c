// sources.c: chooses the events and opens them. An event that its children inherit cannot have a buffer
// unless it is tied to one CPU, so each thread gets one for every CPU.
#include "analyzer/attach/attachment.h"
#include "base/sys.h"

#include <errno.h>
#include <sys/ioctl.h>

enum { USUAL_FREQUENCY = 1000, RING_BYTES = 16 << 20, ALL_RINGS_BYTES = 128 << 20 };
enum { LEAST_STACK = 8 << 10, BURST_STACK = 16 << 10, BUFFERED_MS = 50, MOST_SCANS = 3 };

static struct source *add_source(struct attachment *attachment, const char *name, enum source_role role)
{
    struct source *source = &attachment->sources[attachment->source_count++];
    event_parse(name, strlen(name), &source->event);
    source->role = role;
    return source;
}

static void choose_sources(struct attachment *attachment)
{
    const struct run_settings *settings = &attachment->request->settings;
    struct event events[RUN_EVENT_LIMIT];
    size_t count = 0;
    if (settings->events)
        event_parse_list(settings->events, events, RUN_EVENT_LIMIT, &count);
    for (size_t i = 0; i < count; i++) {
        bool is_clock = !attachment->clock && event_is_clock(&events[i]);
        struct source *source = add_source(attachment, events[i].name, is_clock ? ROLE_CLOCK : ROLE_COUNT);
        source->period = settings->period;
        source->refusal = event_check_counter(&events[i]);
        attachment->clock = is_clock ? source : attachment->clock;
    }
    if (!attachment->clock) {
        attachment->clock = add_source(
            attachment, attachment->watch->target->cpus.count ? "cpu-clock" : "task-clock", ROLE_CLOCK);
        attachment->clock->is_unasked = true;
        attachment->clock->period = count ? 0 : settings->period;
    }
    // The kernel's timers go no faster than this.
    struct source *clock = attachment->clock;
    clock->period = MAX(clock->period ?: NS_PER_SECOND / attachment->frequency, 10000);
    if (settings->wall) {
        add_source(attachment, "context-switches", ROLE_WAITING)->period = 1;
        add_source(attachment, "context-switches", ROLE_QUEUED);
    }
}

// Every sample takes its whole allowance in the buffer, however little stack there is.
static void choose_stack_sizes(struct attachment *attachment)
{
    uint64_t rate =
        NS_PER_SECOND / attachment->clock->period + (attachment->source_count - 1) * attachment->frequency;
    size_t fitting = attachment->rings.size / (rate * BUFFERED_MS / 1000 + 1);
    fitting = MIN(MAX(fitting, LEAST_STACK), ATTACH_LARGEST_STACK_KIB << 10) / 1024 * 1024;
    SLICE_EACH (source, attachment->sources, attachment->source_count) {
        bool comes_in_bursts = source->period && source->role != ROLE_CLOCK;
        source->stack_bytes = attachment->request->stack_bytes
                                  ?: comes_in_bursts ? MIN(fitting, BURST_STACK)
                                                     : fitting;
    }
}

static struct perf_event_attr describe(const struct attachment *attachment, const struct source *source,
                                       int tid)
{
    const struct target *target = attachment->watch->target;
    bool is_clock = source->role == ROLE_CLOCK;
    // With a fixed period, asking for it would make a software event sample every occurrence.
    struct perf_event_attr attr = {
        .sample_period = source->period ?: attachment->frequency,
        .freq = !source->period,
        .sample_type = (source->period ? 0 : PERF_SAMPLE_PERIOD) | PERF_SAMPLE_CALLCHAIN |
                       PERF_SAMPLE_REGS_USER | PERF_SAMPLE_STACK_USER,
        .read_format = PERF_FORMAT_TOTAL_TIME_ENABLED | PERF_FORMAT_TOTAL_TIME_RUNNING,
        .inherit = tid > 0 && !id_list_has(&target->tids, tid),
        .exclude_idle = tid < 0 && !event_is_hardware(&source->event),
        .exclude_callchain_user = 1,
        .exclude_callchain_kernel = source->role == ROLE_WAITING,
        .context_switch = source->role == ROLE_WAITING,
        .mmap = is_clock,
        .mmap2 = is_clock,
        .comm = is_clock,
        .comm_exec = is_clock,
        .task = is_clock,
        .sample_regs_user = CPU_PERF_MASK,
        .sample_stack_user = (uint32_t)source->stack_bytes,
    };
    return attr;
}

// A kind of core refuses the CPUs of other kinds, so one success is enough.
static void open_source(struct attachment *attachment, uint32_t index, int tid,
                        const struct event_core_kind *kinds, size_t kind_count)
{
    struct source *source = &attachment->sources[index];
    kind_count = event_is_hardware(&source->event) ? kind_count : 0;
    size_t before = attachment->opened.count;
    const char *refusal = NULL;
    ARRAY_EACH (ring, attachment->rings.rings)
        for (size_t kind = 0; kind < MAX(kind_count, 1); kind++) {
            struct event_target where = {tid, ring->cpu, kind_count ? &kinds[kind] : NULL};
            struct perf_event_attr attr = describe(attachment, source, tid);
            uint64_t id;
            long fd = rings_open_event(&attachment->rings, &source->event, where, &attr, &id);
            if (fd >= 0) {
                source->is_partial = attr.exclude_kernel || attr.exclude_user;
                pair_map_intern(&attachment->opened_of_id, id, 0, attachment->opened.count);
                ARRAY_PUSH(attachment->opened, (struct opened){(int)fd, tid, ring->cpu, index});
            } else if (fd != -ESRCH) {
                refusal = event_refusal(&source->event, where, fd);
                source->refusal = !kind_count || fd == -EMFILE ? refusal : source->refusal;
            }
        }
    if (refusal && attachment->opened.count == before)
        source->refusal = refusal;
}

static void open_all(struct attachment *attachment, int tid, const struct event_core_kind *kinds,
                     size_t kind_count)
{
    for (uint32_t i = 0; i < attachment->source_count; i++)
        if (!attachment->sources[i].refusal && attachment->sources[i].role != ROLE_QUEUED)
            open_source(attachment, i, tid, kinds, kind_count);
}

// Returns how many threads were new, or -1.
static int add_threads(struct attachment *attachment, const struct event_core_kind *kinds, size_t kind_count,
                       struct error *err)
{
    const struct target *target = attachment->watch->target;
    AUTO_IDS tids = target_threads(target);
    int added = 0;
    ARRAY_EACH (tid, tids) {
        int pid = proc_process_of(*tid);
        if (!pid || !proc_is_alive(*tid, false))
            continue;
        struct task task = tasks_add_named(&attachment->tasks, pid, *tid);
        if (!task.process) {
            error_set(err, "process %d is another user's or is protected, so its memory map cannot be read",
                      pid);
            return -1;
        }
        if (task_thread(task)->owner)
            continue;
        added++;
        task_thread(task)->owner = target->cpus.count ? -1 : *tid;
        if (!target->cpus.count)
            open_all(attachment, *tid, kinds, kind_count);
        if (attachment->request->settings.wall)
            records_begin_wait(attachment, task);
    }
    return added;
}

static bool open_rings(struct attachment *attachment, struct error *err)
{
    const id_list *named = &attachment->watch->target->cpus;
    AUTO_IDS online = target_online_cpus();
    const id_list *cpus = named->count ? named : &online;
    size_t bytes = RING_BYTES;
    while (bytes * cpus->count > ALL_RINGS_BYTES)
        bytes /= 2;
    return rings_open(&attachment->rings, cpus, bytes, err);
}

bool sources_open(struct attachment *attachment, struct error *err)
{
    attachment->frequency = attachment->request->settings.frequency ?: USUAL_FREQUENCY;
    choose_sources(attachment);
    if (!open_rings(attachment, err))
        return false;
    choose_stack_sizes(attachment);
    struct event_core_kind kinds[EVENT_CORE_KIND_LIMIT];
    size_t kind_count = event_core_kinds(kinds);
    attachment->tasks.start_ns = sys_clock_ns(CLOCK_MONOTONIC);
    if (attachment->watch->target->cpus.count)
        open_all(attachment, -1, kinds, kind_count);
    // A thread that starts before its creator has events inherits none, so look again.
    for (int scan = 0, added = 1; scan < MOST_SCANS && added; scan++)
        if ((added = add_threads(attachment, kinds, kind_count, err)) < 0)
            return false;
    tasks_start(&attachment->tasks, sys_clock_ns(CLOCK_MONOTONIC));
    if (attachment->clock->refusal)
        return error_set(err, "%s", attachment->clock->refusal);
    return attachment->opened.count || error_set(err, "it has just ended");
}

// The events of one thread are wanted for the same time, and each runs for its CPU's part of that.
void sources_stop(struct attachment *attachment)
{
    ARRAY_EACH (opened, attachment->opened)
        ioctl(opened->fd, PERF_EVENT_IOC_DISABLE, 0);
    ARRAY_EACH (opened, attachment->opened) {
        struct source *source = &attachment->sources[opened->source];
        struct {
            uint64_t count, enabled_ns, running_ns;
        } reading;
        if (!event_is_hardware(&source->event) ||
            read(opened->fd, &reading, sizeof reading) != sizeof reading)
            continue;
        bool is_first = opened == attachment->opened.items || opened->owner < 0 ||
                        opened[-1].owner != opened->owner || opened[-1].source != opened->source;
        source->enabled_ns += is_first ? reading.enabled_ns : 0;
        source->running_ns += reading.running_ns;
    }
}
