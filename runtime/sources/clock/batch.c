#include "runtime/sources/clock/batch.h"
#include "base/event_open.h"
#include "runtime/core/descriptors.h"
#include "runtime/core/process.h"
#include "runtime/core/weight.h"
#include "runtime/sources/clock/cycles.h"
#include "runtime/sources/events/events.h"
#include "runtime/store/live.h"

#include <errno.h>

struct geometry {
    size_t data_size, copy_size;
    uint64_t samples_per_signal;
};

// Room for 7 samples, within a thread's share of address space.
static const struct geometry usual = {64 << 10, 8 << 10, 4};
// The longer a copy waits, the likelier it is that the frames above it have gone from the live stack.
static const struct geometry slow = {64 << 10, 8 << 10, 2};
enum { SLOW_PERIOD_NS = 2000000 };
// Room for 62, for a rate that the user asked for.
static const struct geometry fast_cycles = {1 << 20, 16 << 10, 20};
// Room for about 100. A long copy makes the kernel's timer miss its next turn, and a thread whose stacks need
// one can as well take a signal for each sample.
static const struct geometry fast_task_clock = {128 << 10, 1 << 10, 40};

// Rings are locked memory, from an allowance that the program's own io_uring draws on too.
enum { UNASKED_RING_LIMIT = 32 };
// The pacer is this much slower than a whole number of samples, so that it does not keep step with them.
enum { PACER_OFFSET_NS = 1009 };
// A thread gives up once more than CUTS_FORGIVEN, and one in CUT_SHARE, of its copies were cut.
enum { CUTS_FORGIVEN = 2, CUT_SHARE = 100 };
// A counter that was off for longer than this within one batch shares its hardware, or is on another core.
enum { LONGEST_ABSENCE_NS = 100000 };

static atomic_int open_rings;

struct request {
    struct batch batch;
    int tid;
};

static const struct geometry *geometry_for(const struct batch *batch)
{
    if (batch->period_ns > BATCH_HIGH_RATE_PERIOD_NS)
        return batch->period_ns > SLOW_PERIOD_NS ? &slow : &usual;
    return batch->source == GMON_CLOCK_CYCLES ? &fast_cycles : &fast_task_clock;
}

uint64_t batch_pacer_period_ns(const struct batch *batch)
{
    return geometry_for(batch)->samples_per_signal * batch->period_ns + PACER_OFFSET_NS;
}

// A sample that is read late cannot be put in the right region, or on the right side of a pause.
static bool program_steers(void)
{
    bool steers = process.flags & GMON_PROCESS_PAUSED || regions_count(store.regions);
    if (steers)
        cycles_note_shortfall("the program paused profiling or named a region");
    return steers;
}

static bool has_several_kinds_of_core(void)
{
    static atomic_bool has_one_kind;
    struct event_core_kind kinds[EVENT_CORE_KIND_LIMIT];
    has_one_kind = has_one_kind || !event_core_kinds(kinds);
    return !has_one_kind;
}

static long open_and_map(void *argument)
{
    struct request *request = argument;
    struct batch *batch = &request->batch;
    const struct geometry *geometry = geometry_for(batch);
    bool is_cycles = batch->source == GMON_CLOCK_CYCLES;
    struct event event = {.type = is_cycles ? PERF_TYPE_HARDWARE : PERF_TYPE_SOFTWARE,
                          .config = is_cycles ? PERF_COUNT_HW_CPU_CYCLES : PERF_COUNT_SW_TASK_CLOCK};
    struct perf_event_attr attr = {.sample_period = batch->period};
    copies_describe(&attr, geometry->copy_size);
    long fd = event_open(&event, (struct event_target){.tid = request->tid, .cpu = -1}, &attr);
    long result = fd < 0 ? fd : copies_map(&batch->ring, fd, geometry->data_size);
    if (!is_cycles || result == -EMFILE)
        return result;
    if (result != 0)
        cycles_refuse(fd < 0 ? event_refusal(&event, (struct event_target){.cpu = -1}, fd)
                             : event_no_locked_memory);
    else if (has_several_kinds_of_core())
        cycles_refuse(event_mixed_cores);
    return result;
}

static bool may_open(const struct batch *batch, enum gmon_clock source)
{
    if (batch->is_given_up || program_steers())
        return false;
    return source != GMON_CLOCK_CYCLES ||
           (!cycles_refusal() &&
            (batch->source || process.settings.clock == RUN_CLOCK_CYCLES || open_rings < UNASKED_RING_LIMIT));
}

bool batch_open(struct batch *batch, enum gmon_clock source, uint64_t period_ns, int tid)
{
    bool is_allowed = may_open(batch, source);
    batch_close(batch);
    struct request request = {*batch, tid};
    request.batch.source = source;
    request.batch.period_ns = period_ns;
    request.batch.period = source == GMON_CLOCK_CYCLES ? cycles_in(period_ns) : period_ns;
    if (!is_allowed || descriptors_lend(open_and_map, &request) != 0)
        return false;
    *batch = request.batch;
    open_rings++;
    if (!may_open(batch, source))
        batch_close(batch);
    return batch->source;
}

void batch_close(struct batch *batch)
{
    open_rings -= batch->source != GMON_CLOCK_NONE;
    ring_close(&batch->ring);
    batch->source = GMON_CLOCK_NONE;
}

bool batch_is_outdated(const struct batch *batch, uint64_t period_ns)
{
    if (batch->period_ns != period_ns || !may_open(batch, batch->source))
        return true;
    uint64_t wanted = batch->source == GMON_CLOCK_CYCLES ? cycles_in(period_ns) : period_ns;
    uint64_t slack = wanted / 16;
    return batch->period + slack < wanted || batch->period > wanted + slack;
}

// Returns how many samples are wanted, or 0 if they do not cover all the time since the last batch.
static uint64_t survey(struct batch *batch, struct copies_pass *pass, const struct batch_reader *reader)
{
    struct ring_reading before = batch->ring.last;
    uint64_t wanted = 0;
    for (struct copied_sample sample; copies_next(pass, &sample);) {
        wanted += reader->is_wanted(&sample);
        batch->ring.last = sample.reading;
    }
    struct ring_reading gain = ring_gain(before, batch->ring.last);
    bool was_absent =
        batch->source == GMON_CLOCK_CYCLES && gain.enabled_ns > gain.running_ns + LONGEST_ABSENCE_NS;
    if (was_absent)
        cycles_refuse("the counter did not run all the time: another program uses it, or some cores lack it");
    return was_absent || program_steers() ? 0 : wanted;
}

static void share(struct batch *batch, struct copies_pass pass, uint64_t count, uint64_t weight_ns,
                  const struct batch_reader *reader)
{
    for (struct copied_sample sample; count && weight_ns && copies_next(&pass, &sample);) {
        if (!reader->is_wanted(&sample))
            continue;
        uint64_t share_ns = weight_ns / count--;
        weight_ns -= share_ns;
        batch->walked++;
        batch->cut += !reader->record(reader->context, &sample, share_ns);
    }
    if (batch->cut > CUTS_FORGIVEN + batch->walked / CUT_SHARE) {
        batch->is_given_up = true;
        cycles_note_shortfall(
            "a thread's stacks were deeper than the part that is copied, or in a library that it closed");
    }
}

uint64_t batch_read(struct batch *batch, uint64_t paced_ns, uint64_t weight_ns,
                    const struct batch_reader *reader)
{
    struct copies_pass pass = copies_begin(&batch->ring), surveyed = pass;
    uint64_t count = survey(batch, &surveyed, reader);
    weight_ns = less_or_zero(weight_ns, batch->prepaid_ns);
    share(batch, pass, count, weight_ns, reader);
    copies_end(&pass);
    struct ring_news news = surveyed.news;
    if (batch->source == GMON_CLOCK_CYCLES) {
        if (!batch->prepaid_ns)
            cycles_measure((news.samples + news.lost_samples) * batch->period, paced_ns);
        news.lost_samples = 0; // They only show that the period is too short, which is being corrected.
    }
    events_note_clock(&news);
    batch->prepaid_ns = 0;
    return count ? 0 : weight_ns;
}

void batch_flush(struct batch *batch, const struct batch_reader *reader)
{
    if (!batch->source)
        return;
    struct copies_pass pass = copies_begin(&batch->ring), surveyed = pass;
    uint64_t running_ns = batch->ring.last.running_ns, count = survey(batch, &surveyed, reader);
    uint64_t weight_ns =
        smaller(count * batch->period_ns, less_or_zero(batch->ring.last.running_ns, running_ns));
    share(batch, pass, count, weight_ns, reader);
    copies_end(&pass);
    batch->prepaid_ns += weight_ns;
}

void batch_after_fork(void)
{
    open_rings = 0;
}
