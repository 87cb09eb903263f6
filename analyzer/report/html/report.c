// The page of one profile. web/report/model.js describes its data.
#include "analyzer/report/html/html.h"
#include "analyzer/report/html/parts.h"
#include "analyzer/view/sketch.h"

enum { MOST_GRAPH_NODES = 16 };

// In hundredths of a point, and 0 where there is no interval.
static json *margin(const struct view *view, const struct cost *part, bool is_estimate)
{
    return page_whole(
        is_estimate || part->samples == 0 ? 0 : MAX(100 * noise_margin_of_share(view->metric, part), 1));
}

static void push_function(const struct view *view, const struct view_row *row, json *list)
{
    const struct profile *profile = view->profile;
    const struct profile_function *function = row->function;
    page_push(list, "name", json_text(function->name));
    page_push(list, "line", json_object_new_int64(function->line));
    page_push(list, "calls", json_count_if(function->counted, function->calls));
    page_push(list, "inlined",
              json_object_new_int(function->counted ? !function->calls_exact : function->was_inlined));
    page_push(list, "library", json_object_new_int(function->is_library));
    page_push(list, "self", page_whole(row->self.amount));
    page_push(list, "own", page_whole(row->own.amount));
    page_push(list, "total", page_whole(row->total.amount));
    page_push(list, "ownMargin",
              margin(view, &row->own, profile->estimated && row->own.amount > row->self.amount));
    page_push(list, "totalMargin", margin(view, &row->total, profile->estimated));
    PROFILE_EACH_EVENT (event, profile)
        if (part_event_field(event))
            page_push(list, part_event_field(event), page_whole(view_own_amount(view, row, event)));
}

static void push_arc(const struct view_arc *arc, json *list)
{
    page_push(list, "caller", json_object_new_int64(arc->caller));
    page_push(list, "callee", json_object_new_int64(arc->callee));
    page_push(list, "calls", json_count_if(arc->counted, arc->calls));
    page_push(list, "total", page_whole(arc->total));
}

static void add_sketch(const struct view *view, json *object)
{
    struct view_sketch sketch = view_sketch_create(view, MOST_GRAPH_NODES);
    json_add(object, "rows", page_indexes(sketch.rows.items, sketch.rows.count));
    json_add(object, "arcs", page_indexes(sketch.arcs.items, sketch.arcs.count));
    view_sketch_free(&sketch);
}

void html_report(const struct view *view, const struct metric *leading, bool with_source, FILE *out)
{
    json *data = json_object_new_object();
    part_run(view, leading, data);
    json *functions = page_list(data, "functions"), *arcs = page_list(data, "arcs");
    ARRAY_EACH (row, view->rows)
        push_function(view, row, functions);
    ARRAY_EACH (arc, view->arcs)
        push_arc(arc, arcs);
    struct owners owners = owners_start(view, data);
    part_tree(&owners, data);
    part_source(&owners, with_source, functions, data);
    owners_free(&owners);
    add_sketch(view, page_list(data, "sketch"));
    part_tasks(view, data);

    struct output_file plain;
    report_text(view, (struct report_options){0}, output_file_open(&plain));
    page_write(&page_assets_report, part_program_name(view->profile), data, &plain, out);
}
