// The timeline of a report's page. web/report/lanes.js describes the data.
#include "analyzer/report/html/parts.h"

#include <math.h>

// Samples come at uneven times, so steps of one frame are joined across a gap this short.
enum { LONGEST_GAP_US = 100 };
enum { STATE_BITS = 2, DIGIT_BITS = 5, FIRST_DIGIT = '?' };

// A frame of a folded stack. Number 0 is the root.
struct timeline_frame {
    uint32_t parent;
    uint32_t id; // As a row's, although it may be a library function that has none.
    uint32_t line;
};

struct timeline {
    ARRAY(struct timeline_frame) frames;
    struct pair_map numbers;
};

static uint32_t frame_under(struct timeline *timeline, struct timeline_frame frame)
{
    uint32_t number = pair_map_intern(&timeline->numbers, (uint64_t)frame.parent << 32 | frame.id, frame.line,
                                      timeline->frames.count);
    if (number == timeline->frames.count)
        ARRAY_PUSH(timeline->frames, frame);
    return number;
}

static bool is_kept(const struct view *view, uint32_t node)
{
    const struct profile *profile = view->profile;
    return node &&
           !(view->options.fold && profile->functions.items[profile->nodes.items[node].function].is_library);
}

// As in the flame graph: of folded code, only the function that was called is named, and code that none of
// the user's called goes by its module. Returns each node's frame.
static uint32_t *fold_nodes(struct timeline *timeline, const struct view *view)
{
    const struct profile *profile = view->profile;
    uint32_t *frames = xcalloc(profile->nodes.count, sizeof *frames);
    for (uint32_t i = 1; i < profile->nodes.count; i++) {
        const struct profile_node *node = &profile->nodes.items[i];
        frames[i] = frames[node->parent];
        if (is_kept(view, i) || is_kept(view, node->parent))
            frames[i] = frame_under(timeline, (struct timeline_frame){frames[i], node->function,
                                                                      is_kept(view, i) ? node->line : 0});
    }
    for (uint32_t i = 1; i < profile->nodes.count; i++) {
        uint32_t function = profile->nodes.items[i].function,
                 module = profile->functions.items[function].module;
        if (!frames[i] && costs_any(&profile->costs, i))
            frames[i] = frame_under(
                timeline, (struct timeline_frame){
                              .id = module == PROFILE_NONE ? function : profile->functions.count + module});
    }
    return frames;
}

// Five bits to a character, the lowest first. A sixth says that more follow.
static void put_number(uint64_t number, FILE *out)
{
    for (; number >> DIGIT_BITS; number >>= DIGIT_BITS)
        fputc(FIRST_DIGIT + (int)(1 << DIGIT_BITS | number % (1 << DIGIT_BITS)), out);
    fputc(FIRST_DIGIT + (int)number, out);
}

static uint64_t microseconds(double ns)
{
    return (uint64_t)llround(fmin(ns / 1e3, 1e15));
}

// Each step is three numbers: the gap before it, its length, and its frame with its state.
static json *encode_steps(const struct lane_step *step, const struct lane_step *end, const uint32_t *frames)
{
    struct output_file text;
    FILE *out = output_file_open(&text);
    for (uint64_t reached_us = 0; step < end;) {
        const struct lane_step *first = step;
        double ns = 0;
        do
            ns += step->end_ns - step->start_ns;
        while (++step < end && frames[step->node] == frames[first->node] && step->state == first->state &&
               step->start_ns - first->start_ns - ns <= LONGEST_GAP_US * 1e3);
        uint64_t start_us = MAX(microseconds(first->start_ns), reached_us);
        put_number(start_us - reached_us, out);
        reached_us = MAX(microseconds(first->start_ns + ns), start_us);
        put_number(reached_us - start_us, out);
        put_number((uint64_t)frames[first->node] << STATE_BITS | first->state, out);
    }
    fflush(out);
    json *encoded = json_object_new_string(text.bytes);
    output_file_discard(&text);
    return encoded;
}

struct timeline *timeline_create(const struct view *view, json *data)
{
    const struct profile *profile = view->profile;
    if (!profile->moments.count || view_groups(&view->options.narrowing))
        return NULL;
    struct timeline *timeline = xcalloc(1, sizeof *timeline);
    ARRAY_PUSH(timeline->frames, (struct timeline_frame){0});
    AUTO_FREE uint32_t *frames = fold_nodes(timeline, view);
    struct time_span span = view->options.narrowing.span;
    struct lanes lanes = lanes_create(profile, span);
    json *object = page_list(data, "timeline"), *list = page_list(object, "lanes");
    ARRAY_EACH (lane, lanes.lanes) {
        if (!lane->count)
            continue;
        AUTO_FREE char *name = lane_name(profile, lane);
        const struct lane_step *first = &lanes.steps.items[lane->first];
        page_push(list, "name", json_text(name));
        page_push(list, "steps", encode_steps(first, first + lane->count, frames));
    }
    ARRAY_EACH (frame, timeline->frames) {
        bool is_region = frame != timeline->frames.items && frame->id < profile->functions.count &&
                         profile->functions.items[frame->id].kind == PROFILE_REGION;
        page_push(object, "parent", json_object_new_int64(frame->parent));
        page_push(object, "line", json_object_new_int64(frame->line));
        page_push(object, "isRegion", json_object_new_int(is_region));
    }
    json_add(object, "from", page_whole(span.from_ns / 1e3));
    json_add(object, "to", page_whole(fmin(span.to_ns ?: INFINITY, lanes.length_ns) / 1e3));
    lanes_free(&lanes);
    return timeline;
}

void timeline_free(struct timeline *timeline)
{
    if (!timeline)
        return;
    free(timeline->frames.items);
    pair_map_free(&timeline->numbers);
    free(timeline);
}

// A bit for each state of a lane that the metric counts.
static int states_of(const struct view *view)
{
    const int running = 1 << LANE_RUNNING | 1 << LANE_SPINNING,
              waiting = 1 << LANE_BLOCKED | 1 << LANE_QUEUED;
    if (view->metric->index == METRIC_WALL)
        return running | waiting;
    return view->metric->index == METRIC_CPU ? running : view->metric == view->profile->waiting ? waiting : 0;
}

void part_timeline_rows(const struct timeline *timeline, struct owners *owners, json *data)
{
    const struct view *view = owners->view;
    const struct profile *profile = view->profile;
    if (!timeline || !states_of(view))
        return;
    AUTO_FREE uint32_t *rows = absent_indexes(profile->functions.count + profile->modules.count);
    ARRAY_EACH (row, view->rows)
        rows[row->id] = row - view->rows.items;
    AUTO_FREE uint32_t *numbers = absent_indexes(timeline->frames.count);
    for (size_t i = 1; i < timeline->frames.count; i++) {
        uint32_t id = timeline->frames.items[i].id;
        bool is_folded =
            id < profile->functions.count && view->options.fold && profile->functions.items[id].is_library;
        numbers[i] = is_folded ? owners_number(owners, &profile->functions.items[id], rows[id]) : rows[id];
    }
    json_add(data, "timelineRows", page_indexes(numbers, timeline->frames.count));
    json_add(data, "timelineStates", json_object_new_int(states_of(view)));
}
