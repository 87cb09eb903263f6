// Which tables a report has. The limits keep the answer on the first screen.
#include "analyzer/report/result/sections.h"

#include <limits.h>

enum {
    FLAT_ROWS = 15,
    WAITS = 6,
    LOCKS = 5,
    SUMMARY_ROWS = 5,
    SUMMARY_CALLS = 3,
    HEAP_ROWS = 3,
    ALL_HEAP_ROWS = 10
};

struct table *result_add_table(struct result *result, const char *id, char *title, bool is_whole)
{
    struct table *table = xmalloc(sizeof *table);
    *table = (struct table){.id = id, .title = title, .is_whole = is_whole};
    ARRAY_PUSH(result->tables, table);
    return table;
}

struct result result_of_report(const struct view *view, struct report_options options)
{
    struct result result = result_of_view(view);
    struct table_limits limits = {options.all ? SIZE_MAX : FLAT_ROWS, options.all};
    int room = options.room ?: INT_MAX;
    bool is_by_event = metric_is_event(view->metric);
    if (options.locks) {
        section_locks(&result, view, (struct table_limits){options.all ? SIZE_MAX : LOCKS, options.all});
        if (!result.tables.count)
            text_list_add(&result.notes, "No thread was seen waiting for a lock.");
        return result;
    }
    if (options.loops) {
        section_loops(&result, view, limits);
        if (!result.tables.count)
            text_list_add(&result.notes, "No sample fell in a loop of the program.");
        return result;
    }
    bool shows_waits = !is_by_event || view->metric == view->profile->waiting;
    struct table_limits wait_limits = {options.all ? SIZE_MAX : WAITS, options.all};
    bool has_ranking = shows_waits && section_longest_waits(&result, view, wait_limits, room);
    note_locks(&result, view);
    if (options.locks_too)
        section_locks(&result, view, limits);
    if (options.processes)
        section_processes(&result, view->profile);
    if (options.threads)
        section_threads(&result, view->profile);
    if (shows_waits && !has_ranking)
        section_waits(&result, view, wait_limits, room);
    if (!is_by_event || metric_is_heap(view->metric))
        section_heap(&result, view,
                     (struct table_limits){options.all ? ALL_HEAP_ROWS : HEAP_ROWS, options.all});
    section_misses(&result, view, limits);
    // Counts that nobody asked for follow the times.
    bool events_lead = !is_by_event && !view->profile->is_instrumented;
    if (events_lead)
        section_events(&result, view, limits, room);
    section_flat(&result, view, limits, true);
    section_library_calls(&result, view, limits);
    if (!events_lead)
        section_events(&result, view, limits, room);
    section_regions(&result, view, limits);
    if (!view_groups(&view->options.narrowing))
        section_lines(&result, view, false);
    if (options.loops_too)
        section_loops(&result, view, limits);
    if (has_ranking)
        section_waits(&result, view, wait_limits, room);
    section_ranks(&result, view, limits);
    return result;
}

struct result result_of_summary(const struct view *view, int room)
{
    struct result result = result_of_view(view);
    struct table_limits limits = {.rows = SUMMARY_ROWS};
    note_locks(&result, view);
    section_misses(&result, view, limits);
    if (!result.tables.count && (view->metric->samples || metric_is_exact(view->metric))) {
        section_flat(&result, view, limits, false);
        section_lines(&result, view, true);
        section_library_calls(&result, view, (struct table_limits){.rows = SUMMARY_CALLS});
    }
    section_heap(&result, view, (struct table_limits){.rows = HEAP_ROWS});
    section_regions(&result, view, limits);
    section_events(&result, view, limits, room);
    if (!section_longest_waits(&result, view, limits, room))
        section_waits(&result, view, limits, room);
    return result;
}

void result_free(struct result *result)
{
    ARRAY_EACH (table, result->tables) {
        table_destroy(*table);
        free(*table);
    }
    free(result->tables.items);
    free(result->headline);
    text_list_free(&result->facts);
    text_list_free(&result->notes);
    text_list_free(&result->warnings);
    text_list_free(&result->advice);
}
