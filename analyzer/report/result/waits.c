// The longest waits of all threads, and each thread's elapsed time divided into computing and waiting.
#include "analyzer/view/waits.h"
#include "analyzer/report/result/sections.h"

enum { TEXT_COLUMN = 17, LONGEST_STACK = 4000 };

// "in fgets, from load (io.c:12) < main (io.c:40)". The caller frees it.
static char *describe(const struct view *view, const struct view_wait *wait, int room)
{
    const struct profile *profile = view->profile;
    const struct profile_function *innermost =
        &profile->functions.items[profile->nodes.items[wait->node].function];
    if (innermost->kind == PROFILE_QUEUED)
        return xstrdup("ready, but waiting for a CPU");
    if (innermost->kind == PROFILE_UNSAMPLED)
        return xstrdup("waiting, at a place that no sample saw");
    char *text =
        wait->call ? concat("waiting in ", wait->call->name, ", from ", NULL) : xstrdup("waiting in ");
    bool skips_libraries = view->options.fold && !innermost->is_library;
    for (uint32_t i = wait->node, shown = 0; i; i = profile->nodes.items[i].parent) {
        const struct profile_node *node = &profile->nodes.items[i];
        const struct profile_function *function = &profile->functions.items[node->function];
        if (skips_libraries && function->is_library)
            continue;
        AUTO_FREE char *place = words_place(view, function, node->file, node->line);
        AUTO_FREE char *frame =
            concat(shown ? " < " : "", profile_label(function), *place ? " (" : NULL, place, ")", NULL);
        if (shown++ && words_width(text) + words_width(frame) + (int)strlen(" < ...") > room)
            return reconcat(text, text, " < ...", NULL);
        text = reconcat(text, text, frame, NULL);
    }
    return text;
}

static char *name_of(const struct profile_thread *thread)
{
    AUTO_FREE char *who = thread->tid ? xasprintf("thread %u", thread->tid)
                                      : xstrdup(word_plural(thread->count, "ended thread").text);
    return concat(who, " (", thread->name, thread->start_routine ? ", started in " : "",
                  thread->start_routine ?: "", ")", NULL);
}

// The rows of one thread.
struct parts {
    struct table *table;
    const char *thread;
    double whole_ns;
    size_t count;
};

static void add_part(struct parts *parts, uint32_t subject, double ns, const char *text)
{
    struct table *table = parts->table;
    double percent = 100 * ns / parts->whole_ns;
    table_add_row(table, subject);
    if (!parts->count++)
        table->rows.items[table->rows.count - 1].caption =
            concat(parts->thread, ": ", word_duration(parts->whole_ns).text, NULL);
    table_add_text(table, parts->thread);
    table_add_cell(table, percent, word_percent(percent).text)->style = terminal_heat(percent);
    table_add_duration(table, ns);
    table_add_text(table, text);
}

static void add_thread(struct table *table, const struct view *view, const struct view_waits *waits,
                       uint32_t thread, size_t limit, int room)
{
    const struct view_thread_time *time = &waits->threads[thread];
    AUTO_FREE char *name = name_of(&view->profile->threads.items[thread]);
    struct parts parts = {table, name, .whole_ns = time->cpu_ns + time->waiting_ns};
    double least_ns = view->options.min_percent / 100 * parts.whole_ns, rest_ns = 0;
    bool lacks_computing = time->cpu_ns > 0;
    for (uint32_t i = 0; i < time->waits.count; i++) {
        const struct view_wait *wait = &waits->waits.items[time->waits.first + i];
        if (i >= limit || wait->ns < least_ns) {
            rest_ns += wait->ns;
            continue;
        }
        if (lacks_computing && time->cpu_ns > wait->ns) {
            add_part(&parts, PROFILE_NONE, time->cpu_ns, "computing");
            lacks_computing = false;
        }
        AUTO_FREE char *text = describe(view, wait, room);
        add_part(&parts, view->row_of_function[view->profile->nodes.items[wait->node].function], wait->ns,
                 text);
    }
    if (lacks_computing)
        add_part(&parts, PROFILE_NONE, time->cpu_ns, "computing");
    if (rest_ns > 0 && rest_ns >= least_ns)
        add_part(&parts, PROFILE_NONE, rest_ns, "waiting elsewhere: --all");
}

static int by_lifetime(const void *left, const void *right, void *context)
{
    const struct view_thread_time *threads = context;
    uint32_t a = *(const uint32_t *)left, b = *(const uint32_t *)right;
    int order = COMPARE(threads[b].cpu_ns + threads[b].waiting_ns, threads[a].cpu_ns + threads[a].waiting_ns);
    return order ? order : COMPARE(a, b);
}

void section_waits(struct result *result, const struct view *view, struct table_limits limits, int room)
{
    static const struct column columns[] = {
        {"thread", CELL_WORD, .is_for_pages = true},
        {"share", .gap = 2, .width = 4, .help = "Of that thread's elapsed time."},
        {"time", .gap = 1, .width = 8},
        {"spent", CELL_TEXT, .gap = 2},
        {0}};
    struct view_waits waits = view_waits(view);
    AUTO_FREE uint32_t *order = xcalloc(view->profile->threads.count, sizeof *order);
    size_t count = 0;
    for (uint32_t i = 0; i < view->profile->threads.count; i++)
        if (waits.threads[i].cpu_ns + waits.threads[i].waiting_ns > 0)
            order[count++] = i;
    qsort_r(order, count, sizeof *order, by_lifetime, waits.threads);
    if (count) {
        struct table *table =
            result_add_table(result, "waits", xstrdup("Elapsed time of each thread"), limits.all);
        table_add_columns(table, columns);
        table->explains_itself = true;
        for (size_t i = 0; i < MIN(count, limits.rows); i++)
            add_thread(table, view, &waits, order[i], limits.rows,
                       limits.all ? LONGEST_STACK : MIN(room - TEXT_COLUMN, LONGEST_STACK));
        table_omit(table, count - MIN(count, limits.rows), "other thread");
    }
    view_waits_free(&waits);
}

bool section_longest_waits(struct result *result, const struct view *view, struct table_limits limits,
                           int room)
{
    enum { RANKING_TEXT_COLUMN = 26 };
    static const struct column columns[] = {
        {"share", .gap = 1, .help = "Of the waiting time of all threads."},
        {"time", .gap = 1, .width = 8, .help = "Summed over the threads."},
        {"threads", .gap = 2, .help = "How many waited there."},
        {"spent", CELL_TEXT, .gap = 2},
        {0}};
    const struct profile *profile = view->profile;
    if (!profile->waiting || profile_thread_count(profile) < 2)
        return false;
    struct view_waits waits = view_waits(view);
    struct table *table = NULL;
    ARRAY_EACH (wait, waits.ranking) {
        double percent = metric_percent(profile->waiting, wait->ns);
        if (!table) {
            table = result_add_table(result, "longest-waits", xstrdup("Longest waits, over all threads"),
                                     limits.all);
            table_add_columns(table, columns);
        } else if (table->rows.count == limits.rows || percent < view->options.min_percent) {
            break;
        }
        AUTO_FREE char *text =
            describe(view, wait, limits.all ? LONGEST_STACK : MIN(room - RANKING_TEXT_COLUMN, LONGEST_STACK));
        table_add_row(table, view->row_of_function[profile->nodes.items[wait->node].function]);
        table_add_cell(table, percent, word_percent(percent).text)->style = terminal_heat(percent);
        table_add_duration(table, wait->ns);
        table_add_count(table, true, wait->thread_count);
        table_add_text(table, text);
    }
    if (table)
        table_omit(table, waits.ranking.count - table->rows.count, "shorter wait");
    view_waits_free(&waits);
    return table != NULL;
}
