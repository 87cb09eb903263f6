// The page of one profile, with a view for each of its metrics. web/report/model.js describes the data.
#include "analyzer/report/html/html.h"
#include "analyzer/report/html/parts.h"
#include "analyzer/view/sketch.h"

enum { MOST_GRAPH_NODES = 16 };

// In points, and 0 where there is no interval.
static json *margin(const struct view *view, const struct cost *part, bool is_estimate)
{
    return page_brief(
        is_estimate || part->samples == 0 ? 0 : MAX(noise_margin_of_share(view->metric, part), 0.1));
}

static void push_function(const struct view *view, const struct view_row *row, bool is_folded,
                          struct sources *sources, json *list)
{
    const struct profile_function *function = row->function;
    bool estimated = view_is_estimated(view);
    AUTO_FREE char *place = words_row_place(view, row), *key = words_distinct_name(view, row);
    page_push(list, "name", json_text(profile_label(function)));
    page_push(list, "key", json_text(strcmp(key, profile_label(function)) ? key : ""));
    page_push(list, "place", json_text(place));
    page_push(list, "file", json_object_new_int64(sources_number(sources, function->file)));
    page_push(list, "line", json_object_new_int64(function->line));
    page_push(list, "calls", json_count_if(function->counted, function->calls));
    page_push(list, "inlined",
              json_object_new_int(function->counted ? !function->calls_exact : function->was_inlined));
    page_push(list, "cutShort", json_object_new_int(function->is_cut_short));
    page_push(list, "library", json_object_new_int(function->is_library));
    page_push(list, "folded", json_object_new_int(is_folded));
    page_push(list, "self", page_whole(row->self.amount));
    page_push(list, "own", page_whole(row->own.amount));
    page_push(list, "total", page_whole(row->total.amount));
    page_push(list, "perCall", page_brief(view_cost_per_call(view, row)));
    page_push(list, "ownMargin", margin(view, &row->own, estimated && row->own.amount > row->self.amount));
    page_push(list, "totalMargin", margin(view, &row->total, estimated));
}

static void push_arc(const struct view_arc *arc, json *list)
{
    page_push(list, "caller", json_object_new_int64(arc->caller));
    page_push(list, "callee", json_object_new_int64(arc->callee));
    page_push(list, "calls", json_count_if(arc->counted, arc->calls));
    page_push(list, "total", page_whole(arc->total));
    page_push(list, "indirect", json_object_new_int(arc->through_library));
}

static void add_sketch(const struct view *view, json *object)
{
    struct view_sketch sketch = view_sketch_create(view, MOST_GRAPH_NODES);
    json_add(object, "rows", page_indexes(sketch.rows.items, sketch.rows.count));
    json_add(object, "arcs", page_indexes(sketch.arcs.items, sketch.arcs.count));
    view_sketch_free(&sketch);
}

// A total over the frames of a tree, in which a frame inside another that was counted is left out.
struct tally {
    uint32_t caller, callee;
    uint32_t end; // Of the last frame that was counted.
    struct cost total;
};

struct tallies {
    ARRAY(struct tally) list;
    struct pair_map indexes;
};

static struct tally *tally_of(struct tallies *tallies, uint32_t caller, uint32_t callee)
{
    uint32_t index = pair_map_intern(&tallies->indexes, caller, callee, tallies->list.count);
    if (index == tallies->list.count)
        ARRAY_PUSH(tallies->list, (struct tally){.caller = caller, .callee = callee});
    return &tallies->list.items[index];
}

static void count_frame(struct tally *tally, const struct view_tree *tree, uint32_t index)
{
    if (index < tally->end)
        return;
    cost_add(&tally->total, tree->nodes.items[index].total);
    tally->end = tree->nodes.items[index].end;
}

// A view has no rows or arcs for folded library functions, so they get theirs from the stacks.
static void push_folded(struct owners *owners, const struct view_tree *tree, struct sources *sources,
                        json *functions, json *arcs)
{
    struct tallies tallies = {0}; // Of arcs; and without a caller, of functions.
    for (uint32_t i = 1; i < tree->nodes.count; i++) {
        const struct view_node *node = &tree->nodes.items[i], *parent = &tree->nodes.items[node->parent];
        if (!node->parent || node->total.amount <= 0 ||
            (node->row != PROFILE_NONE && parent->row != PROFILE_NONE))
            continue;
        uint32_t callee = owners_number(owners, node->function, node->row);
        count_frame(tally_of(&tallies, PROFILE_NONE, callee), tree, i);
        count_frame(tally_of(&tallies, owners_number(owners, parent->function, parent->row), callee), tree,
                    i);
    }
    for (uint32_t i = 0; i < owners->folded.count; i++) {
        struct view_row row = {.function = owners->folded.items[i],
                               .total =
                                   tally_of(&tallies, PROFILE_NONE, owners->view->rows.count + i)->total};
        push_function(owners->view, &row, true, sources, functions);
    }
    ARRAY_EACH (tally, tallies.list)
        if (tally->caller != PROFILE_NONE)
            push_arc(&(struct view_arc){.caller = tally->caller,
                                        .callee = tally->callee,
                                        .total = tally->total.amount},
                     arcs);
    free(tallies.list.items);
    pair_map_free(&tallies.indexes);
}

// It is number `index` of `count` views, which share the page's room.
static json *view_data(const struct view *view, size_t index, size_t count, bool with_loops,
                       struct sources *sources, const struct timeline *timeline)
{
    const struct profile *profile = view->profile;
    json *data = json_object_new_object();
    struct report_options options = {.all = true,
                                     .locks_too = true,
                                     .threads = profile->threads.count > profile->processes.count,
                                     .processes = profile->processes.count > 1,
                                     .loops_too = with_loops};
    AUTO_RESULT result = result_of_report(view, options);
    part_result(&result, data);
    part_metric(view->metric, data);
    part_heap(view, data);
    add_sketch(view, page_list(data, "sketch"));

    struct owners owners = {.view = view};
    struct view_tree tree = part_stacks(view);
    part_tree(&owners, &tree, MOST_FRAMES / count, 1, data);
    part_lines(sources, &owners, (double)(index + 1) / (double)count, data);
    part_timeline_rows(timeline, &owners, data);
    json *functions = page_list(data, "functions"), *arcs = page_list(data, "arcs");
    ARRAY_EACH (row, view->rows)
        push_function(view, row, false, sources, functions);
    ARRAY_EACH (arc, view->arcs)
        push_arc(arc, arcs);
    push_folded(&owners, &tree, sources, functions, arcs);
    view_tree_free(&tree);
    owners_free(&owners);
    return data;
}

void html_report(const struct profile *profile, const struct view *view, struct report_options options,
                 FILE *out)
{
    struct view *others[METRIC_LIMIT];
    size_t count = 0;
    struct view_options other = view->options;
    ARRAY_EACH (metric, profile->metrics)
        if (metric_is_offered(metric) && !metric_is_clock(metric) && metric->index != view->metric->index) {
            other.metric = metric;
            others[count++] = view_create(profile, other);
        }

    json *data = json_object_new_object();
    struct sources *sources = sources_create(view->options.source_lines > 0);
    struct timeline *timeline = timeline_create(view, data);
    for (size_t i = 0; i <= count; i++)
        page_push(data, "views",
                  view_data(i ? others[i - 1] : view, i, count + 1, options.loops || profile->is_instrumented,
                            sources, timeline));
    timeline_free(timeline);
    part_line_facts(view, sources, data);
    part_files(sources, data);
    part_about(profile, "", data);
    json_add(data, "inverted", json_object_new_boolean(options.bottom_up));
    while (count--)
        view_free(others[count]);

    struct output_file plain;
    report_text(view, options, output_file_open(&plain));
    page_write(&page_assets_report, part_program_name(profile), data, &plain, out);
}
