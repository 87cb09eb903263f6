// The tables of processes, threads and ranks.
#include "analyzer/report/result/sections.h"

#include <inttypes.h>

static const struct column time_columns[] = {
    {"CPU", .gap = 1, .width = 8, .help = "How long processors worked on it."},
    {"elapsed", .gap = 1, .width = 8, .help = "Time on the clock from its start to its end."},
    {"busy", .gap = 1, .width = 5, .help = "CPU time over elapsed time."},
    {0}};

// A simulated run has no times.
static void add_time_columns(struct table *table, const struct profile *profile)
{
    for (const struct column *column = time_columns; column->heading; column++) {
        table_add_column(table, *column);
        table->columns.items[table->columns.count - 1].is_hidden = !profile_cpu(profile)->runs;
    }
}

static char *title_of(const char *noun, const struct profile *profile)
{
    return concat(noun, profile_cpu(profile)->runs ? " (busy: CPU time over elapsed time)" : NULL, NULL);
}

static void add_id(struct table *table, uint64_t id)
{
    table_add_cell(table, (double)id, word_format("%" PRIu64, id).text);
}

static void add_times(struct table *table, double cpu_ns, double elapsed_ns)
{
    table_add_duration(table, cpu_ns);
    table_add_duration(table, elapsed_ns);
    table_add_cell(table, cpu_ns / elapsed_ns,
                   elapsed_ns > 0 ? word_percent(100 * cpu_ns / elapsed_ns).text : "");
}

// From the program's name on, without its folder.
static const char *short_command(const char *command)
{
    const char *name = command + strcspn(command, " ");
    while (name > command && name[-1] != '/')
        name--;
    return name;
}

void section_processes(struct result *result, const struct profile *profile)
{
    static const struct column first[] = {{"pid", .width = 9}, {"rank", .gap = 1}, {0}};
    static const struct column last[] = {{"threads", .gap = 1},
                                         {"ending", CELL_WORD, .gap = 2, .width = 24},
                                         {"command", CELL_TEXT, .gap = 2},
                                         {0}};
    struct table *table = result_add_table(result, "processes", title_of("Processes", profile), false);
    table_add_columns(table, first);
    add_time_columns(table, profile);
    table_add_columns(table, last);
    ARRAY_EACH (process, profile->processes) {
        if (profile_is_double(profile, process))
            continue;
        table_add_row(table, PROFILE_NONE);
        add_id(table, process->pid);
        table_add_count(table, process->rank >= 0, process->rank);
        add_times(table, process->cpu_ns, process->elapsed_ns);
        add_id(table, process->thread_count);
        table_add_text(table, word_ending(process).text);
        table_add_text(table, short_command(process->command));
    }
}

void section_threads(struct result *result, const struct profile *profile)
{
    static const struct column first[] = {{"pid", .width = 9}, {"thread", .gap = 1, .width = 12}, {0}};
    static const struct column last[] = {{"name", CELL_TEXT, .gap = 2, .width = 15, .most_width = 15},
                                         {"started in", CELL_NAME, .gap = 1},
                                         {0}};
    struct table *table = result_add_table(result, "threads", title_of("Threads", profile), false);
    table_add_columns(table, first);
    add_time_columns(table, profile);
    table_add_column(
        table, (struct column){"simulated instructions", .gap = 2, .is_hidden = profile_cpu(profile)->runs});
    table_add_columns(table, last);
    ARRAY_EACH (thread, profile->threads) {
        if (profile_is_double(profile, &profile->processes.items[thread->process]))
            continue;
        table_add_row(table, PROFILE_NONE);
        add_id(table, profile->processes.items[thread->process].pid);
        if (thread->tid)
            add_id(table, thread->tid);
        else
            table_add_text(table, word_format("%" PRIu64 " ended", thread->count).text);
        add_times(table, thread->cpu_ns, thread->elapsed_ns);
        table_add_cell(table, thread->instructions, word_short_count(thread->instructions).text);
        table_add_text(table, thread->name);
        table_add_text(table, thread->start_routine);
    }
}

static void add_spread(struct table *table, const struct view *view, struct profile_spread spread)
{
    table_add_amount(table, view->metric, spread.min);
    table_add_amount(table, view->metric, spread.sum / (double)view->profile->rank_count);
    table_add_amount(table, view->metric, spread.max);
}

void section_ranks(struct result *result, const struct view *view, struct table_limits limits)
{
    static const struct column columns[] = {{"min", .gap = 2, .width = 7, .group = "self"},
                                            {"mean", .gap = 1, .width = 7, .group = "self"},
                                            {"max", .gap = 1, .width = 7, .group = "self"},
                                            {"min", .gap = 2, .width = 7, .group = "total"},
                                            {"mean", .gap = 1, .width = 7, .group = "total"},
                                            {"max", .gap = 1, .width = 7, .group = "total"},
                                            {"rank", .gap = 1, .width = 7, .group = "slowest"},
                                            {"function", CELL_FUNCTION, .gap = 2},
                                            {0}};
    if (!view_has_ranks(view))
        return;
    char *title =
        xasprintf("%s per rank, over %s ranks", word_capitalised(word_metric_noun(view->metric)).text,
                  word_count(view->profile->rank_count).text);
    struct table *table = result_add_table(result, "ranks", title, limits.all);
    table_add_columns(table, columns);
    ARRAY_EACH (row, view->rows) {
        struct profile_spreads spreads = profile_spreads_of(view->profile, view->metric->index, row->id);
        if (row->hidden || spreads.total.sum == 0 || table->rows.count == limits.rows)
            continue;
        table_add_row(table, row - view->rows.items);
        add_spread(table, view, spreads.self);
        add_spread(table, view, spreads.total);
        add_id(table, spreads.total.max_rank);
        table_add_function(table, view, row);
    }
}
