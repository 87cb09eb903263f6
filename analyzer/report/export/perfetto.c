// The Trace Event format, which Perfetto reads: a track for each thread, and a slice for each stretch of time
// in which its samples show the same frame.
#include "analyzer/report/export/common.h"
#include "analyzer/report/json_writer.h"
#include "analyzer/util/pair_map.h"

#include <inttypes.h>
#include <math.h>

// Samples come at uneven times, so a gap this short ends no slice.
enum { LONGEST_GAP_US = 1000 };
// The frame that ends the stack of a blocked thread.
#define WAITING PROFILE_NONE

struct slice {
    uint32_t function;
    int64_t start_us, end_us;
};

struct track {
    ARRAY(struct slice) slices; // Each before those that it holds.
    ARRAY(size_t) open;         // From the outermost.
    ARRAY(uint32_t) stack;      // From the innermost.
};

static void read_stack(struct track *track, const struct view *view, const struct lane_step *step)
{
    const struct profile *profile = view->profile;
    track->stack.count = 0;
    if (step->state == LANE_BLOCKED)
        ARRAY_PUSH(track->stack, WAITING);
    for (uint32_t node = step->node; node; node = profile->nodes.items[node].parent) {
        uint32_t function = profile->nodes.items[node].function;
        if (view->row_of_function[function] != PROFILE_NONE)
            ARRAY_PUSH(track->stack, function);
    }
}

static void add_step(struct track *track, const struct view *view, const struct lane_step *step)
{
    int64_t start_us = llround(fmin(step->start_ns / 1e3, 1e18)),
            end_us = llround(fmin(step->end_ns / 1e3, 1e18));
    if (start_us == end_us)
        return;
    read_stack(track, view, step);
    size_t kept = 0, depth = track->stack.count;
    for (; kept < MIN(depth, track->open.count); kept++) {
        struct slice *slice = &track->slices.items[track->open.items[kept]];
        if (slice->function != track->stack.items[depth - 1 - kept] ||
            start_us - slice->end_us > LONGEST_GAP_US)
            break;
        slice->end_us = end_us;
    }
    for (track->open.count = kept; kept < depth; kept++) {
        ARRAY_PUSH(track->open, track->slices.count);
        ARRAY_PUSH(track->slices, (struct slice){track->stack.items[depth - 1 - kept], start_us, end_us});
    }
}

static const char *category_of(const struct profile_function *function)
{
    return !function || function->kind == PROFILE_QUEUED ? "waiting"
           : function->kind == PROFILE_SPINNING          ? "spinning"
           : function->kind == PROFILE_REGION            ? "region"
                                                         : "function";
}

static void put_name(const char *kind, uint32_t pid, uint32_t tid, const char *name, FILE *out)
{
    fprintf(out,
            "{\"ph\":\"M\",\"name\":\"%s\",\"pid\":%" PRIu32 ",\"tid\":%" PRIu32 ",\"args\":{\"name\":", kind,
            pid, tid);
    json_put(json_text(name), out);
    fputs("}}", out);
}

static void put_lane(const struct view *view, const struct lanes *lanes, const struct lane *lane,
                     uint32_t pid, FILE *out)
{
    const struct profile *profile = view->profile;
    AUTO_FREE char *name = lane_name(profile, lane);
    fputs(",\n", out);
    put_name("thread_name", pid, lane->tid, name, out);
    struct track track = {0};
    for (uint32_t i = 0; i < lane->count; i++)
        add_step(&track, view, &lanes->steps.items[lane->first + i]);
    ARRAY_EACH (slice, track.slices) {
        const struct profile_function *function =
            slice->function == WAITING ? NULL : &profile->functions.items[slice->function];
        fputs(",\n{\"ph\":\"X\",\"name\":", out);
        json_put(json_text(function ? profile_label(function) : "[waiting]"), out);
        fprintf(out,
                ",\"cat\":\"%s\",\"pid\":%" PRIu32 ",\"tid\":%" PRIu32 ",\"ts\":%" PRId64 ",\"dur\":%" PRId64
                "}",
                category_of(function), pid, lane->tid, slice->start_us, slice->end_us - slice->start_us);
    }
    free(track.slices.items);
    free(track.open.items);
    free(track.stack.items);
}

// Processes on different hosts, or before and after an exec, can have the same id.
static uint32_t unused_pid(struct pair_map *used, uint32_t pid)
{
    enum { PID_LIMIT = 1 << 22 };
    uint32_t number = used->count;
    return pair_map_intern(used, pid, 0, number) == number
               ? pid
               : pair_map_intern(used, PID_LIMIT + number, 0, PID_LIMIT + number);
}

void export_perfetto(const struct view *view, FILE *out)
{
    const struct profile *profile = view->profile;
    struct lanes lanes = lanes_create(profile, view->options.narrowing.span);
    struct pair_map used = {0};
    uint32_t last = PROFILE_NONE, pid = 0;
    fputs("{\"displayTimeUnit\":\"ms\",\"traceEvents\":[", out);
    ARRAY_EACH (lane, lanes.lanes) {
        uint32_t index = profile->threads.items[lane->thread].process;
        const struct profile_process *process = &profile->processes.items[index];
        if (index != last) {
            AUTO_FREE char *name = process->rank < 0
                                       ? xstrdup(process->command)
                                       : xasprintf("rank %" PRId32 ": %s", process->rank, process->command);
            pid = unused_pid(&used, process->pid);
            fputs(last == PROFILE_NONE ? "\n" : ",\n", out);
            put_name("process_name", pid, process->pid, name, out);
            last = index;
        }
        put_lane(view, &lanes, lane, pid, out);
    }
    fputs("\n]}\n", out);
    pair_map_free(&used);
    lanes_free(&lanes);
}
