#include "runtime/sources/events/events.h"
#include "base/sys.h"
#include "runtime/core/descriptors.h"
#include "runtime/core/process.h"
#include "runtime/sources/clock/clocks.h"

#include <errno.h>
#include <string.h>

enum { DEFAULT_FREQUENCY = 1000 };

size_t events_count;
static struct event events[RUN_EVENT_LIMIT];
static _Atomic(const char *) refusals[RUN_EVENT_LIMIT];
static struct event_losses losses[RUN_EVENT_LIMIT], clock_losses;
static struct event_core_kind core_kinds[EVENT_CORE_KIND_LIMIT];
static size_t core_kind_count;
static uint64_t frequency;

struct request {
    struct event_rings *rings;
    int tid;
    uint64_t fds;
};

static const char *refusal_in_advance(const struct event *event)
{
    if (event_is_kernel_only(event))
        return "it happens in the kernel, where a sample would cut the program's waits short; --wall shows "
               "where threads wait, and hprof stat counts the event";
    if (event->mode == EVENT_MODE_KERNEL || (event->mode == EVENT_MODE_BOTH && !event_is_clock(event)))
        return "a sample in kernel mode would cut the program's waits short; hprof stat counts the event, "
               "and "
               "hprof run -p samples it";
    return NULL;
}

void events_start(void)
{
    if (!process.settings.events)
        return;
    event_parse_list(process.settings.events, events, RUN_EVENT_LIMIT, &events_count);
    for (size_t i = 0; i < events_count; i++)
        refusals[i] = refusal_in_advance(&events[i]);
    core_kind_count = event_core_kinds(core_kinds);
    frequency = process.settings.frequency ? process.settings.frequency : DEFAULT_FREQUENCY;
    long most = event_max_sample_rate();
    if (most > 0)
        frequency = smaller(frequency, (uint64_t)most);
}

// page-faults counts a fault as it begins. A signal that is pending then can send the fault back to be tried
// again, for ever. Minor and major faults count when they are done.
static bool choose_source(const struct event *event, size_t number, struct event *source,
                          const struct event_core_kind **kind)
{
    *source = *event;
    if (event_is(event, PERF_TYPE_SOFTWARE, PERF_COUNT_SW_PAGE_FAULTS)) {
        source->config = number ? PERF_COUNT_SW_PAGE_FAULTS_MAJ : PERF_COUNT_SW_PAGE_FAULTS_MIN;
        return number < 2;
    }
    if (!event_is_hardware(event) || !core_kind_count)
        return number == 0;
    *kind = number < core_kind_count ? &core_kinds[number] : NULL;
    return number < core_kind_count;
}

static long open_sources(struct request *request, size_t index)
{
    struct event source;
    struct event_target target = {.tid = request->tid, .cpu = -1};
    for (size_t i = 0; choose_source(&events[index], i, &source, &target.kind); i++) {
        struct ring *ring = &request->rings->sources[index][i];
        struct perf_event_attr attr = {.freq = !process.settings.period,
                                       .sample_period =
                                           process.settings.period ? process.settings.period : frequency,
                                       .exclude_kernel = 1};
        ring_ask_for_records(&attr);
        long fd = event_open(&source, target, &attr);
        long result = fd < 0 ? fd : ring_attach(ring, fd, &attr, request->tid, process.settings.signal);
        if (result != 0) {
            target.tid = 0;
            refusals[index] = fd < 0 ? event_refusal(&source, target, fd)
                                     : "no memory may be locked for its samples; raise ulimit -l";
            return result;
        }
        request->fds |= UINT64_C(1) << ring->fd % 64;
    }
    return 0;
}

static void close_sources(struct ring *sources)
{
    for (size_t i = 0; i < EVENT_CORE_KIND_LIMIT; i++)
        ring_close(&sources[i]);
}

static long open_all(void *argument)
{
    struct request *request = argument;
    for (size_t i = 0; i < events_count; i++)
        if (!refusals[i] && !event_is_clock(&events[i]) && open_sources(request, i) != 0)
            close_sources(request->rings->sources[i]);
    return 0;
}

uint64_t events_open(struct event_rings *rings, int tid)
{
    struct request request = {.rings = rings, .tid = tid};
    if (events_count)
        descriptors_lend(open_all, &request);
    return request.fds;
}

void events_close(struct event_rings *rings)
{
    for (size_t i = 0; i < events_count; i++)
        close_sources(rings->sources[i]);
}

static void note_losses(struct event_losses *sum, const struct ring_news *news)
{
    if (news->lost_samples)
        sum->lost_samples += news->lost_samples;
    if (news->throttles)
        sum->throttles += news->throttles;
}

void events_note_clock(const struct ring_news *news)
{
    note_losses(&clock_losses, news);
}

// Each kind of core is enabled all the time, but runs only while the thread is on that kind.
static uint64_t longest_enabled_ns(const struct ring *sources)
{
    uint64_t longest = 0;
    for (size_t i = 0; i < EVENT_CORE_KIND_LIMIT; i++)
        if (sources[i].head && sources[i].last.enabled_ns > longest)
            longest = sources[i].last.enabled_ns;
    return longest;
}

bool events_read(struct event_rings *rings, uint64_t counts[RUN_EVENT_LIMIT])
{
    bool any = false;
    for (size_t i = 0; i < events_count; i++) {
        struct ring *sources = rings->sources[i];
        uint64_t enabled_ns = longest_enabled_ns(sources), running_ns = 0;
        counts[i] = 0;
        for (struct ring *ring = sources; ring < sources + EVENT_CORE_KIND_LIMIT && ring->head; ring++) {
            struct ring_news news = ring_read(ring);
            note_losses(&losses[i], &news);
            counts[i] += news.gain.count;
            running_ns += news.gain.running_ns;
        }
        if (counts[i] && event_is_hardware(&events[i])) {
            losses[i].enabled_ns += longest_enabled_ns(sources) - enabled_ns;
            losses[i].running_ns += running_ns;
        }
        any |= counts[i] > 0;
    }
    return any;
}

void events_forget(void)
{
    if (process.settings.events || run_clock_frequency(&process.settings)) {
        memset(losses, 0, sizeof losses);
        memset(&clock_losses, 0, sizeof clock_losses);
    }
}

static struct gmon_event row_of(char *name, uint32_t flags, uint64_t period, const struct event_losses *sums)
{
    return (struct gmon_event){.name = name,
                               .flags = flags,
                               .period = period,
                               .lost_samples = sums->lost_samples,
                               .throttles = sums->throttles,
                               .enabled_ns = sums->enabled_ns,
                               .running_ns = sums->running_ns};
}

size_t events_describe(struct gmon_event rows[RUN_EVENT_LIMIT + 1])
{
    size_t count = 0;
    for (; count < events_count; count++) {
        bool is_clock = event_is_clock(&events[count]);
        rows[count] = row_of(events[count].name, is_clock ? GMON_EVENT_CLOCK : 0,
                             is_clock ? 0 : process.settings.period, &losses[count]);
        rows[count].refusal = (char *)refusals[count];
    }
    if (clock_losses.lost_samples || clock_losses.throttles)
        rows[count++] = row_of("clock", GMON_EVENT_CLOCK | GMON_EVENT_UNASKED, 0, &clock_losses);
    return count;
}
