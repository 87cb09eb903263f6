// The heap in one table: who holds the peak, who allocates most often, and what was never freed.
#include "analyzer/report/result/sections.h"

// Beyond the first, a line is shown if it has this share.
static const double LEAST_PERCENT = 1;
// The resident size needs explaining if it is both so many times the heap's peak, and so much more.
static const double FAR_ABOVE_RATIO = 1.5, FAR_ABOVE_BYTES = 16e6;

struct holder {
    const struct view_line *line;
    double amount;
};

static int by_falling_amount(const void *left, const void *right)
{
    const struct holder *a = left, *b = right;
    return COMPARE(b->amount, a->amount) ?: COMPARE(a->line->id, b->line->id);
}

static double whole_of(const struct profile *profile, enum gmon_heap_event which)
{
    const struct metric *metric = profile_heap_metric(profile, which);
    return metric ? metric->whole.amount : 0;
}

static char *describe_allocations(const struct view *view, const struct view_line *line, double count)
{
    const struct metric *bytes = profile_heap_metric(view->profile, GMON_HEAP_BYTES);
    const struct metric *temporary = profile_heap_metric(view->profile, GMON_HEAP_TEMPORARIES);
    if (!bytes || !temporary)
        return NULL;
    double each = costs_amount(&view->costs.lines, bytes->index, line->id) / count;
    double percent = 100 * costs_amount(&view->costs.lines, temporary->index, line->id) / count;
    return xasprintf("%s on average%s", word_bytes(each).text,
                     percent >= LEAST_PERCENT ? word_format(", %s temporary", word_percent(percent).text).text
                                              : "");
}

static void add_holder(struct table *table, const struct view *view, const struct metric *metric,
                       struct holder holder)
{
    const struct view_line *line = holder.line;
    const struct profile_function *function = view->rows.items[line->row].function;
    AUTO_FREE char *place = words_place(view, function, line->file, line->line);
    bool is_count = metric->unit == METRIC_COUNT;
    AUTO_FREE char *remark =
        is_count && holder.amount > 1 ? describe_allocations(view, line, holder.amount) : NULL;
    double percent = metric_percent(metric, holder.amount);
    table_add_cell(table, holder.amount, (is_count ? word_mean_count : word_bytes)(holder.amount).text);
    table_add_cell(table, percent, word_percent(percent).text);
    table_add_text(table, profile_label(function));
    table_add_text(table, place);
    table_add_text(table, remark ?: "");
}

static void add_part(struct table *table, const struct view *view, enum gmon_heap_event which,
                     const char *label, struct table_limits limits)
{
    const struct metric *metric = profile_heap_metric(view->profile, which);
    ARRAY(struct holder) holders = {0};
    ARRAY_EACH (line, view->lines)
        if (metric && costs_amount(&view->costs.lines, metric->index, line->id) > 0)
            ARRAY_PUSH(holders,
                       (struct holder){line, costs_amount(&view->costs.lines, metric->index, line->id)});
    ARRAY_SORT(holders, by_falling_amount);
    for (size_t i = 0; i < MIN(holders.count, limits.rows); i++) {
        if (i && !limits.all && metric_percent(metric, holders.items[i].amount) < LEAST_PERCENT)
            break;
        table_add_row(table, holders.items[i].line->row);
        table_add_text(table, i && !limits.all ? "" : label);
        add_holder(table, view, metric, holders.items[i]);
    }
    free(holders.items);
}

// What is live when a process is killed or calls exec is not known to be a leak.
static bool ran_to_end(const struct profile *profile)
{
    enum gmon_ending ending = profile->processes.items[profile->main_process].ending;
    return ending == GMON_EXITED || ending == GMON_CLEANED_UP;
}

static char *describe_heap(const struct profile *profile)
{
    double count = whole_of(profile, GMON_HEAP_ALLOCATIONS), left = whole_of(profile, GMON_HEAP_LEAKED);
    if (count == 0 && left == 0)
        return xstrdup("Heap: nothing was taken from malloc");
    return xasprintf(
        "Heap: %s at the peak; %s, of %s in all; %s %s", word_bytes(whole_of(profile, GMON_HEAP_PEAK)).text,
        word_plural((uint64_t)MIN(count, 1e18), "allocation").text,
        word_bytes(whole_of(profile, GMON_HEAP_BYTES)).text, left > 0 ? word_bytes(left).text : "all",
        left == 0             ? "freed"
        : ran_to_end(profile) ? "never freed"
                              : "not yet freed");
}

static void explain(struct table *table, const struct view *view)
{
    const struct profile *profile = view->profile;
    const struct profile_process *process = &profile->processes.items[profile->heap.process];
    double peak = whole_of(profile, GMON_HEAP_PEAK), resident = (double)process->resident_bytes;
    if (whole_of(profile, GMON_HEAP_TEMPORARIES) > 0)
        text_list_add(&table->legend, "temporary: freed before the next allocation");
    if (view->derived)
        return;
    if (profile->processes.count > 1)
        text_list_add(&table->legend, "The peak is that of the process with the highest; the rest are sums.");
    if (process->thread_count > 1)
        text_list_add(&table->legend, "With several threads, the true peak may be up to %s higher.",
                      word_bytes((double)process->thread_count * GMON_HEAP_THREAD_ALLOWANCE +
                                 peak / GMON_HEAP_PEAK_PARTS)
                          .text);
    if (resident > FAR_ABOVE_RATIO * peak && resident > peak + FAR_ABOVE_BYTES)
        text_list_add(
            &table->legend,
            "The resident size, %s, also counts mmap, stacks, static data, code, the allocator's "
            "slack (8 to 32 bytes a block, and freed memory that it keeps) and up to %s of hprof's.",
            word_bytes(resident).text, word_bytes((double)process->memory_bytes).text);
}

void section_heap(struct result *result, const struct view *view, struct table_limits limits)
{
    static const struct column columns[] = {
        {"of", CELL_WORD, .gap = 1, .width = 11},
        {"amount", .gap = 1, .width = 9},
        {"share", .gap = 1, .width = 5},
        {"function", CELL_NAME, .gap = 2, .width = 1, .most_width = 28,
         .help = "With what it had libraries allocate."},
        {"line", CELL_NAME, .gap = 2, .width = 1, .most_width = 24},
        {"blocks", CELL_TEXT, .gap = 2,
         .help = "A temporary one is freed before its thread's next allocation."},
        {0}};
    const struct profile *profile = view->profile;
    if (!profile_heap_metric(profile, GMON_HEAP_PEAK) || view_groups(&view->options.narrowing))
        return;
    struct table *table = result_add_table(result, "heap", describe_heap(profile), limits.all);
    table->explains_itself = true;
    table_add_columns(table, columns);
    add_part(table, view, GMON_HEAP_PEAK, "at the peak", limits);
    add_part(table, view, GMON_HEAP_ALLOCATIONS, "allocations", limits);
    add_part(table, view, GMON_HEAP_LEAKED, ran_to_end(profile) ? "never freed" : "not freed", limits);
    explain(table, view);
}
