// The result of `hprof diff`.
#include "analyzer/report/result/result.h"
#include "analyzer/report/simulated.h"

#include <math.h>

enum { MOST_CHANGED = 25, MOST_UNCHANGED = 10 };

static const char WHOLE[] = "(whole program)";

static const struct {
    const char *mark, *meaning;
} footnotes[] = {
    [DIFF_BY_TIME] = {"", NULL},
    [DIFF_BY_CALLS] = {" (a)", "Its number of calls changed, and its time changed with it."},
    [DIFF_BY_TOTAL] = {" (b)",
                       "A function that it calls is inlined on one side, so the two are judged together."},
    [DIFF_BY_PARTS] = {" (c)", "The functions that changed account for the difference."},
};

static struct word word_ratio(double ratio)
{
    int decimals = ratio >= 99.5 || ratio <= 0 ? 0
                   : ratio >= 9.95             ? 1
                   : ratio >= 0.0995           ? 2
                                               : 1 - (int)floor(log10(ratio));
    return word_format(decimals > 5 || ratio >= 1e6 ? "%.*e" : "%.*f", decimals > 5 ? 0 : decimals, ratio);
}

static char *diff_interval_text(struct interval ratio)
{
    if (isnan(ratio.value) || (ratio.low == 0 && isinf(ratio.high)))
        return xstrdup("few samples");
    if (ratio.low == 0)
        return concat("under ", word_ratio(ratio.high).text, NULL);
    if (isinf(ratio.high))
        return concat("over ", word_ratio(ratio.low).text, NULL);
    return concat(word_ratio(ratio.low).text, " to ", word_ratio(ratio.high).text, NULL);
}

// Exact figures may still vary from run to run, and then their change has an interval.
static bool is_exact(const struct metric *metric, const struct diff_change *change)
{
    return metric_is_exact(metric) && !(change->ratio.low < change->ratio.high);
}

// "+1,024". Rounded amounts can look equal where exact ones differ.
static struct word word_difference(const struct metric *metric, const struct diff_change *change)
{
    double difference = change->amounts[DIFF_AFTER] - change->amounts[DIFF_BEFORE];
    return word_format("%s%s",
                       difference > 0   ? "+"
                       : difference < 0 ? "-"
                                        : "",
                       word_mean(metric, fabs(difference)).text);
}

char *diff_verdict_text(const struct metric *metric, const struct diff_change *change)
{
    if (change->verdict != DIFF_SAME)
        return xstrdup(diff_verdict_name(metric, change->verdict));
    return xstrdup(is_exact(metric, change) ? "no change" : "no measurable change");
}

// `row` is NULL for the whole program.
static void add_change(struct table *table, const struct metric *metric, const struct diff_change *change,
                       const struct diff_row *row)
{
    static const enum terminal_style styles[] = {STYLE_PLAIN, STYLE_GREEN, STYLE_RED, STYLE_YELLOW,
                                                 STYLE_CYAN};
    struct interval ratio = change->ratio;
    bool is_paired =
        !row || (row->rows[DIFF_BEFORE] && row->rows[DIFF_AFTER]) || change->verdict == DIFF_SAME;
    for (int side = 0; side < DIFF_SIDES; side++)
        table_add_cell(table, change->amounts[side],
                       is_paired || row->rows[side] ? word_amount(metric, change->amounts[side]).text : "-");
    bool has_ratio = is_paired && isfinite(log(ratio.value)) && (ratio.low > 0 || isfinite(ratio.high));
    table_add_cell(table, has_ratio ? ratio.value : NAN, has_ratio ? word_ratio(ratio.value).text : "");
    AUTO_FREE char *interval = is_exact(metric, change)
                                   ? concat("exactly ", word_difference(metric, change).text, NULL)
                                   : diff_interval_text(ratio);
    table_add_text(table, is_paired ? interval : "");

    bool is_inlined = !is_paired && (row->inlined[DIFF_BEFORE] || row->inlined[DIFF_AFTER]);
    AUTO_FREE char *verdict = diff_verdict_text(metric, change);
    AUTO_FREE char *text = concat(verdict, footnotes[change->evidence].mark,
                                  !is_inlined                    ? ""
                                  : change->verdict == DIFF_GONE ? ": only inlined"
                                                                 : ": was inlined",
                                  NULL);
    table_add_text(table, text)->style = styles[change->verdict];
}

static struct word word_calls(const struct diff_row *row, int side)
{
    if (isnan(row->calls[side]))
        return row->inlined[side] ? (struct word){"inlined"} : (struct word){"?"};
    struct word word = word_mean_count(row->calls[side]);
    if (row->inlined[side] || (row->rows[side] && !row->rows[side]->function->calls_exact))
        strncat(word.text, "+", sizeof word.text - strlen(word.text) - 1);
    return word;
}

static bool has_calls(const struct diff_row *row)
{
    return !isnan(row->calls[DIFF_BEFORE]) || !isnan(row->calls[DIFF_AFTER]);
}

static void add_row(struct table *table, const struct diff *diff, const struct diff_row *row)
{
    AUTO_FREE char *label = words_label(row->function, row->has_namesake);
    table_add_row(table, row - diff->rows.items);
    table_add_text(table, label);
    add_change(table, diff_metric(diff), &row->own, row);
    struct word before = word_calls(row, DIFF_BEFORE), after = word_calls(row, DIFF_AFTER);
    AUTO_FREE char *calls =
        concat(before.text, strcmp(before.text, after.text) ? " -> " : NULL, after.text, NULL);
    table_add_cell(table, row->calls[DIFF_AFTER], has_calls(row) ? calls : "");
}

static void add_sum(struct table *table, const char *name, const struct metric *metric,
                    const struct diff_change *change)
{
    table_add_row(table, PROFILE_NONE);
    table_add_text(table, name);
    add_change(table, metric, change, NULL);
    table_add_text(table, "");
}

static bool has_news(const struct diff_row *row)
{
    return row->own.verdict != DIFF_SAME ||
           fabs(row->calls[DIFF_AFTER] - row->calls[DIFF_BEFORE]) >
               DIFF_CALLS_JITTER * row->calls[DIFF_BEFORE] ||
           row->inlined[DIFF_BEFORE] || row->inlined[DIFF_AFTER];
}

static bool matters(const struct diff *diff, const struct diff_row *row)
{
    double least_share = row->own.ratio.low > 0 && isfinite(row->own.ratio.high) ? 0.005 : 0.1;
    return row->own.amounts[DIFF_BEFORE] > least_share * diff->whole.amounts[DIFF_BEFORE] ||
           row->own.amounts[DIFF_AFTER] > least_share * diff->whole.amounts[DIFF_AFTER];
}

static void add_table(struct result *result, const struct diff *diff, bool all)
{
    static const struct column columns[] = {
        {"function", CELL_NAME, .width = sizeof WHOLE - 1, .most_width = LABEL_WIDTH},
        {"before", .gap = 1, .width = 8},
        {"after", .gap = 1, .width = 8},
        {"ratio", .gap = 1, .width = 7, .help = "After over before."},
        {"95% interval", CELL_WORD, .gap = 2, .width = 17,
         .help = "The range that holds the true ratio. With 95% confidence, all of them do at once."},
        {"verdict", CELL_WORD, .gap = 1, .width = 20,
         .help = "A change is called only if it is more than noise can explain."},
        {"calls", CELL_WORD, .gap = 2, .help = "The exact number per run; before and after, if it changed."},
        {0}};
    const struct metric *metric = diff_metric(diff);
    struct table *table = result_add_table(result, "changes", words_per_run_title(metric), all);
    table_add_columns(table, columns);
    size_t changed = 0, unchanged = 0;
    unsigned evidence = 1U << diff->whole.evidence; // A bit for each kind that a row has used.
    bool shows_calls = false;
    ARRAY_EACH (row, diff->rows)
        if (all ||
            (has_news(row) ? changed++ < MOST_CHANGED : matters(diff, row) && unchanged++ < MOST_UNCHANGED)) {
            add_row(table, diff, row);
            evidence |= 1U << row->own.evidence;
            shows_calls |= has_calls(row);
        }
    table->columns.items[table->columns.count - 1].is_hidden = !shows_calls;
    table_omit(table, diff->rows.count - table->rows.count, "smaller function");
    add_sum(table, WHOLE, metric, &diff->whole);
    // Threads and waiting make it tell another story.
    if (metric->index == METRIC_CPU && diff->elapsed.verdict != DIFF_SAME &&
        !(fabs(log(diff->elapsed.ratio.value / diff->whole.ratio.value)) < log(1.25)))
        add_sum(table, "(elapsed time)", metric, &diff->elapsed);
    for (size_t i = DIFF_BY_TIME + 1; i < ARRAY_SIZE(footnotes); i++)
        if (evidence & 1U << i)
            text_list_add(&table->legend, "%s %s", footnotes[i].mark + 1, footnotes[i].meaning);
}

static char *ratio_sentence(const struct diff *diff)
{
    const struct metric *metric = diff_metric(diff);
    struct interval ratio = diff->whole.ratio;
    bool is_faster = metric->index == METRIC_CPU && diff->whole.verdict == DIFF_LESS;
    if (is_faster)
        ratio = (struct interval){1 / ratio.value, 1 / ratio.high, 1 / ratio.low};
    AUTO_FREE char *interval = diff_interval_text(ratio);
    if (metric->index != METRIC_CPU)
        return xasprintf("The program has %s times the %s that it had (%s).", word_ratio(ratio.value).text,
                         word_metric(metric).text, interval);
    return xasprintf("The program %s %s times as %s (%s).", is_faster ? "is" : "takes",
                     word_ratio(ratio.value).text, is_faster ? "fast" : "long", interval);
}

static char *headline(const struct diff *diff)
{
    const struct metric *metric = diff_metric(diff);
    double before = diff->whole.amounts[DIFF_BEFORE], changed = fabs(diff->changed);
    if (is_exact(metric, &diff->whole) && diff->whole.verdict == DIFF_SAME)
        return xasprintf("As a whole, the program has exactly the %s that it had.", word_metric(metric).text);
    if (is_exact(metric, &diff->whole))
        return xasprintf("The program went from %s to %s %s (%s).", word_mean(metric, before).text,
                         word_mean(metric, diff->whole.amounts[DIFF_AFTER]).text, word_metric(metric).text,
                         word_difference(metric, &diff->whole).text);
    if (diff->whole.verdict != DIFF_SAME && diff->whole.evidence == DIFF_BY_TIME &&
        isfinite(log(diff->whole.ratio.value)))
        return ratio_sentence(diff);
    if (changed > 0.005 * before && before > 0)
        return xasprintf("The functions that changed %s %s a run, %s of the %s before.",
                         diff->changed < 0 ? "save" : "add", word_amount(metric, changed).text,
                         word_percent(100 * changed / before).text, word_metric_noun(metric).text);
    if (metric->index == METRIC_CPU && diff->elapsed.verdict != DIFF_SAME)
        return xasprintf("CPU time shows no measurable change, but the elapsed time went from %s to %s.",
                         word_duration(diff->elapsed.amounts[DIFF_BEFORE]).text,
                         word_duration(diff->elapsed.amounts[DIFF_AFTER]).text);
    return xstrdup("As a whole, the program shows no measurable change.");
}

static char *describe_side(const struct view *view, const char *side, const char *label)
{
    const struct profile_module *program = profile_program(view->profile);
    const struct metric *metric = view->metric;
    AUTO_FREE char *build = concat(program->path ? " of " : "", lbasename(program->path ?: ""),
                                   program->compiler ? " (" : NULL, program->compiler, ")", NULL);
    return xasprintf("%-7s %s: %s%s, %s", side, label, word_plural(metric->runs, "run").text, build,
                     metric_is_exact(metric) ? metric_source_name(metric->source)
                                             : word_plural(metric->samples, "sample").text);
}

struct result result_of_diff(const struct diff *diff, const char *const labels[DIFF_SIDES], bool all)
{
    enum { RUNS_TO_SEE_NOISE = 3 };
    const struct view *before = diff->views[DIFF_BEFORE], *after = diff->views[DIFF_AFTER];
    struct result result = {.headline = headline(diff), .subject = PROFILE_NONE};
    ARRAY_PUSH(result.facts, describe_side(before, "Before", labels[DIFF_BEFORE]));
    ARRAY_PUSH(result.facts, describe_side(after, "After", labels[DIFF_AFTER]));
    if (after->metric->source == METRIC_SIMULATED && before->profile->simulation.simulator &&
        after->profile->simulation.simulator &&
        profile_simulations_agree(&before->profile->simulation, &after->profile->simulation))
        ARRAY_PUSH(result.facts, words_simulation(&after->profile->simulation));
    ARRAY_EACH (note, diff->notes)
        text_list_add(&result.notes, "%s", *note);
    add_table(&result, diff, all);
    if (diff->options.is_paired && !diff_is_settled(diff))
        text_list_add(&result.advice,
                      "The runs ended before smaller changes could be told from noise. For narrower "
                      "intervals, allow more with --max-time or --repeat.");
    else if (metric_follows_load(after->metric) &&
             MIN(before->metric->runs, after->metric->runs) < RUNS_TO_SEE_NOISE)
        text_list_add(&result.advice,
                      "A machine's speed varies, and so few runs cannot show by how much. To see changes of "
                      "less than a factor of 2 or 3, record each side with `hprof run --repeat 5`, or use: "
                      "hprof diff --run 'COMMAND A' 'COMMAND B'");
    return result;
}
