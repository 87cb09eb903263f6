#include "runtime/sources/events/events.h"
#include "base/sys.h"
#include "runtime/core/descriptors.h"
#include "runtime/store/live.h"

#include <errno.h>

enum { DEFAULT_FREQUENCY = 1000 };
// A thread's hardware events share this much memory. A copy takes an eighth of its ring, so 7 records fit.
enum { ALL_RINGS_SIZE = 80 << 10, LARGEST_RING = 64 << 10, SMALLEST_RING = 8 << 10, RING_TO_COPY = 8 };
// Those must last from one signal to the next: 100 us at the least, and up to 10 ms with the timer alone.
enum { HIGHEST_FREQUENCY = 20000, HIGHEST_TIMER_FREQUENCY = 400 };
// A shorter period would leave the program no time between interrupts. One that fills the ring is raised.
enum { LEAST_HARDWARE_PERIOD = 1000, PERIOD_GROWTH = 4 };

size_t events_count;
static struct event events[RUN_EVENT_LIMIT];
static struct event_core_kind core_kinds[EVENT_CORE_KIND_LIMIT];
static size_t core_kind_count;
static uint64_t frequency, hardware_frequency;
static size_t ring_size; // Of each hardware source, or 0 if there is none.

struct request {
    struct event_rings *rings;
    size_t first, end; // Of the events to open.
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
    return event_check_counter(event);
}

static void plan_hardware(void)
{
    size_t sources = 0;
    uint64_t period = process.settings.period;
    for (size_t i = 0; i < events_count; i++) {
        if (!event_is_hardware(&events[i]))
            continue;
        if (!store.metrics[i].refusal)
            sources += core_kind_count ? core_kind_count : 1;
        store.metrics[i].period = period && period < LEAST_HARDWARE_PERIOD ? LEAST_HARDWARE_PERIOD : period;
    }
    ring_size = sources ? LARGEST_RING : 0;
    while (ring_size > SMALLEST_RING && sources * ring_size > ALL_RINGS_SIZE)
        ring_size /= 2;
    hardware_frequency = smaller(
        frequency, process.settings.clock == RUN_CLOCK_TIMER ? HIGHEST_TIMER_FREQUENCY : HIGHEST_FREQUENCY);
}

bool events_use_hardware(void)
{
    return ring_size;
}

void events_start(void)
{
    if (!process.settings.events)
        return;
    event_parse_list(process.settings.events, events, RUN_EVENT_LIMIT, &events_count);
    for (size_t i = 0; i < events_count; i++) {
        struct stored_metric *metric = &store.metrics[i];
        metric->name = events[i].name;
        metric->flags = event_is_clock(&events[i]) ? GMON_EVENT_CLOCK : 0;
        metric->period = event_is_clock(&events[i]) ? 0 : process.settings.period;
        metric->refusal = refusal_in_advance(&events[i]);
    }
    core_kind_count = event_core_kinds(core_kinds);
    frequency = process.settings.frequency ? process.settings.frequency : DEFAULT_FREQUENCY;
    long most = event_max_sample_rate();
    if (most > 0)
        frequency = smaller(frequency, (uint64_t)most);
    plan_hardware();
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

// Returns NULL, or why not.
static const char *open_source(struct request *request, size_t index, const struct event *source,
                               const struct event_core_kind *kind, struct ring *ring)
{
    bool is_hardware = event_is_hardware(source);
    if (!is_hardware && !ring_may_signal_with(request->rings->signal))
        return "the program handles every signal that could bring its samples; hprof stat counts the event";
    uint64_t period = is_hardware ? request->rings->periods[index] : process.settings.period;
    struct perf_event_attr attr = {.freq = !period,
                                   .sample_period = period        ? period
                                                    : is_hardware ? hardware_frequency
                                                                  : frequency,
                                   .exclude_kernel = 1};
    if (is_hardware)
        copies_describe(&attr, ring_size / RING_TO_COPY);
    else
        ring_ask_for_records(&attr);
    int tid = request->rings->tid;
    long fd = event_open(source, (struct event_target){tid, -1, kind}, &attr);
    if (fd < 0)
        return event_refusal(source, (struct event_target){.cpu = -1}, fd);
    if (is_hardware ? copies_map(ring, fd, ring_size)
                    : ring_attach(ring, fd, &attr, tid, request->rings->signal))
        return event_no_locked_memory;
    request->fds |= (uint64_t)!is_hardware << ring->fd % 64;
    return NULL;
}

static void close_sources(struct ring *sources)
{
    for (size_t i = 0; i < EVENT_CORE_KIND_LIMIT; i++)
        ring_close(&sources[i]);
}

static void open_event(struct request *request, size_t index)
{
    struct ring *sources = request->rings->sources[index];
    request->rings->periods[index] = store.metrics[index].period;
    struct event source;
    const struct event_core_kind *kind = NULL;
    for (size_t i = 0; choose_source(&events[index], i, &source, &kind); i++) {
        const char *refusal = open_source(request, index, &source, kind, &sources[i]);
        if (refusal) {
            store.metrics[index].refusal = refusal;
            close_sources(sources);
            return;
        }
    }
}

static long open_events(void *argument)
{
    struct request *request = argument;
    for (size_t i = request->first; i < request->end; i++)
        if (!store.metrics[i].refusal && !event_is_clock(&events[i]))
            open_event(request, i);
    return 0;
}

uint64_t events_open(struct event_rings *rings, int tid, int signal)
{
    if (!events_count)
        return 0;
    rings->tid = tid;
    rings->signal = signal;
    struct request request = {.rings = rings, .end = events_count};
    descriptors_lend(open_events, &request);
    return request.fds;
}

void events_close(struct event_rings *rings)
{
    for (size_t i = 0; i < events_count; i++)
        close_sources(rings->sources[i]);
}

static void note_losses(struct metric_losses *sum, const struct ring_news *news)
{
    if (news->lost_samples)
        sum->lost_samples += news->lost_samples;
    if (news->throttles)
        sum->throttles += news->throttles;
}

void events_note_clock(const struct ring_news *news)
{
    note_losses(&store.metrics[SOURCE_CLOCK].losses, news);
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
        counts[i] = 0;
        for (size_t source = 0; source < EVENT_CORE_KIND_LIMIT && !event_is_hardware(&events[i]); source++) {
            struct ring_news news = ring_read(&rings->sources[i][source]);
            note_losses(&store.metrics[i].losses, &news);
            counts[i] += news.gain.count;
        }
        any |= counts[i] > 0;
    }
    return any;
}

bool events_have_copies(const struct event_rings *rings)
{
    for (size_t i = 0; ring_size && i < events_count; i++)
        for (size_t source = 0; source < EVENT_CORE_KIND_LIMIT && event_is_hardware(&events[i]); source++)
            if (copies_are_waiting(&rings->sources[i][source]))
                return true;
    return false;
}

// Returns whether the ring was too full for another record.
static bool read_source(struct event_rings *rings, uint32_t index, struct ring *ring,
                        const struct events_reader *reader)
{
    struct copies_pass pass = copies_begin(ring);
    uint64_t used = pass.end - pass.at;
    for (struct copied_sample sample; copies_next(&pass, &sample);) {
        struct ring_reading gain = ring_gain(ring->last, sample.reading);
        // Overflows can keep step with the clock's signal, and so land in its handler far more often than
        // chance would have it. No more is left out than the time that the runtime really took.
        bool is_wanted = reader->is_wanted(&sample);
        if (is_wanted ? ++rings->skipped[index] < reader->stride
                      : rings->dropped_ns[index] + gain.running_ns > reader->own_ns)
            continue;
        rings->skipped[index] = 0;
        rings->dropped_ns[index] += is_wanted ? 0 : gain.running_ns;
        ring->last = sample.reading;
        store.metrics[index].losses.running_ns += gain.running_ns;
        if (gain.count && is_wanted)
            reader->record(reader->context, &sample, index, gain.count);
    }
    copies_end(&pass);
    // The kernel begins each frequency with a flood of samples. The next record's total includes the lost
    // ones.
    if (!rings->periods[index])
        pass.news.lost_samples = 0;
    note_losses(&store.metrics[index].losses, &pass.news);
    return pass.news.samples && used + used / pass.news.samples >= ring->data_size;
}

// The events since the ring filled are lost with it.
static void lengthen_period(struct event_rings *rings, uint32_t index)
{
    uint64_t period = rings->periods[index];
    atomic_compare_exchange_strong(&store.metrics[index].period, &period, period * PERIOD_GROWTH);
    store.metrics[index].losses.lost_samples++;
    close_sources(rings->sources[index]);
    descriptors_lend(open_events, &(struct request){.rings = rings, .first = index, .end = index + 1});
}

void events_read_copies(struct event_rings *rings, const struct events_reader *reader)
{
    for (uint32_t i = 0; ring_size && i < events_count; i++) {
        struct ring *sources = rings->sources[i];
        if (!event_is_hardware(&events[i]))
            continue;
        uint64_t enabled_ns = longest_enabled_ns(sources);
        bool was_full = false;
        for (struct ring *ring = sources; ring < sources + EVENT_CORE_KIND_LIMIT && ring->head; ring++)
            was_full |= read_source(rings, i, ring, reader);
        store.metrics[i].losses.enabled_ns += longest_enabled_ns(sources) - enabled_ns;
        if (was_full && rings->periods[i])
            lengthen_period(rings, i);
    }
}
