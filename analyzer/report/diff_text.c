#include "analyzer/report/comparison.h"
#include "analyzer/report/labels.h"
#include "analyzer/util/terminal.h"

#include <math.h>

enum { MOST_CHANGED = 25, MOST_UNCHANGED = 10 };

static const char WHOLE[] = "(whole program)";

struct table {
    struct terminal terminal;
    FILE *out;
    int name_width;
    unsigned evidence; // A bit for each kind that a row has used.
};

static const struct {
    const char *mark, *meaning;
} footnotes[] = {
    [DIFF_BY_TIME] = {"", NULL},
    [DIFF_BY_CALLS] = {" (a)", "its exact calls changed, and its time went with them"},
    [DIFF_BY_WITNESSES] = {" (b)",
                           "compared with functions that the machine's noise affects in the same way"},
    [DIFF_BY_TOTAL] = {" (c)", "judged with its callees, since one of them seems to be inlined on one side"},
    [DIFF_BY_PARTS] = {" (d)", "the functions that changed account for it"},
};

static struct word word_ratio(double ratio)
{
    int decimals = ratio >= 99.5 || ratio <= 0 ? 0
                   : ratio >= 9.95             ? 1
                   : ratio >= 0.0995           ? 2
                                               : 1 - (int)floor(log10(ratio));
    return word_format(decimals > 5 || ratio >= 1e6 ? "%.*e" : "%.*f", decimals > 5 ? 0 : decimals, ratio);
}

static char *interval_text(struct interval ratio)
{
    if (isnan(ratio.value) || (ratio.low == 0 && isinf(ratio.high)))
        return xstrdup("few samples");
    if (ratio.low == 0)
        return concat("under ", word_ratio(ratio.high).text, NULL);
    if (isinf(ratio.high))
        return concat("over ", word_ratio(ratio.low).text, NULL);
    return concat(word_ratio(ratio.low).text, " to ", word_ratio(ratio.high).text, NULL);
}

static void put_change(struct table *table, const struct diff_change *change, const struct diff_row *row)
{
    bool is_paired =
        !row || (row->rows[DIFF_BEFORE] && row->rows[DIFF_AFTER]) || change->verdict == DIFF_SAME;
    for (int side = 0; side < DIFF_SIDES; side++)
        fprintf(table->out, " %8s",
                is_paired || row->rows[side] ? word_duration(change->ns[side]).text : "-");
    AUTO_FREE char *interval = is_paired ? interval_text(change->ratio) : xstrdup("");
    bool has_ratio = is_paired && isfinite(log(change->ratio.value)) &&
                     (change->ratio.low > 0 || isfinite(change->ratio.high));
    fprintf(table->out, " %7s  %-17s ", has_ratio ? word_ratio(change->ratio.value).text : "", interval);

    bool is_inlined = row && (row->inlined[DIFF_BEFORE] || row->inlined[DIFF_AFTER]);
    AUTO_FREE char *verdict =
        concat(change->verdict == DIFF_SAME ? "no measurable change" : diff_verdict_name(change->verdict),
               footnotes[change->evidence].mark,
               is_paired || !is_inlined       ? ""
               : change->verdict == DIFF_GONE ? ": only inlined"
                                              : ": was inlined",
               NULL);
    static const enum terminal_style styles[] = {STYLE_PLAIN, STYLE_GREEN, STYLE_RED, STYLE_YELLOW,
                                                 STYLE_CYAN};
    bool has_calls = row && (!isnan(row->calls[DIFF_BEFORE]) || !isnan(row->calls[DIFF_AFTER]));
    fprintf(table->out, "%s%-*s%s%s", terminal_style(table->terminal, styles[change->verdict]),
            has_calls ? 20 : 0, verdict, terminal_style(table->terminal, STYLE_PLAIN), has_calls ? "  " : "");
    table->evidence |= 1U << change->evidence;
}

static struct word word_calls(const struct diff_row *row, int side)
{
    if (isnan(row->calls[side]))
        return row->inlined[side] ? (struct word){"inlined"} : (struct word){"?"};
    struct word word = label_count(row->calls[side]);
    if (row->rows[side] && !row->rows[side]->function->calls_exact)
        strncat(word.text, "+", sizeof word.text - strlen(word.text) - 1);
    return word;
}

static void put_row(struct table *table, const struct diff_row *row)
{
    label_put(row->function, row->has_namesake, table->name_width, table->out);
    put_change(table, &row->own, row);
    if (!isnan(row->calls[DIFF_BEFORE]) || !isnan(row->calls[DIFF_AFTER])) {
        fputs(word_calls(row, DIFF_BEFORE).text, table->out);
        if (strcmp(word_calls(row, DIFF_BEFORE).text, word_calls(row, DIFF_AFTER).text) != 0)
            fprintf(table->out, " -> %s", word_calls(row, DIFF_AFTER).text);
    }
    fputc('\n', table->out);
}

static bool has_news(const struct diff_row *row)
{
    return row->own.verdict != DIFF_SAME || fabs(row->calls[DIFF_AFTER] - row->calls[DIFF_BEFORE]) > 0 ||
           row->inlined[DIFF_BEFORE] || row->inlined[DIFF_AFTER];
}

static bool *choose_rows(const struct diff *diff, bool all)
{
    bool *shown = xcalloc(diff->rows.count, sizeof *shown);
    size_t changed = 0, unchanged = 0;
    for (size_t i = 0; i < diff->rows.count; i++) {
        const struct diff_row *row = &diff->rows.items[i];
        bool matters = false, has_limits = row->own.ratio.low > 0 && isfinite(row->own.ratio.high);
        for (int side = 0; side < DIFF_SIDES; side++)
            matters |= row->own.ns[side] > (has_limits ? 0.005 : 0.1) * diff->whole.ns[side];
        shown[i] =
            all || (has_news(row) ? changed++ < MOST_CHANGED : matters && unchanged++ < MOST_UNCHANGED);
    }
    return shown;
}

static void put_table(const struct diff *diff, bool all, FILE *out)
{
    struct table table = {.terminal = terminal_of(out), .out = out, .name_width = (int)strlen(WHOLE)};
    AUTO_FREE bool *shown = choose_rows(diff, all);
    size_t hidden = diff->rows.count;
    bool has_calls = false;
    ARRAY_EACH (row, diff->rows)
        if (shown[row - diff->rows.items]) {
            table.name_width = MAX(table.name_width, label_width(row->function, row->has_namesake, all));
            has_calls |= !isnan(row->calls[DIFF_BEFORE]) || !isnan(row->calls[DIFF_AFTER]);
            hidden--;
        }
    fprintf(out,
            "\nCPU time per run, in the function itself and in the libraries that it called\n%-*s %8s %8s "
            "%7s  %-17s %s\n",
            table.name_width, "function", "before", "after", "ratio", "95% interval",
            has_calls ? "verdict               calls" : "verdict");
    ARRAY_EACH (row, diff->rows)
        if (shown[row - diff->rows.items])
            put_row(&table, row);
    fprintf(out, "%-*s", table.name_width, WHOLE);
    put_change(&table, &diff->whole, NULL);
    // Threads and waiting make it tell another story.
    if (diff->elapsed.verdict != DIFF_SAME &&
        !(fabs(log(diff->elapsed.ratio.value / diff->whole.ratio.value)) < log(1.25))) {
        fprintf(out, "\n%-*s", table.name_width, "(elapsed time)");
        put_change(&table, &diff->elapsed, NULL);
    }
    fputc('\n', out);
    if (hidden)
        fprintf(out, "  (%s not shown: --all)\n", word_plural(hidden, "smaller function").text);
    for (size_t i = DIFF_BY_TIME + 1; i < ARRAY_SIZE(footnotes); i++)
        if (table.evidence & 1U << i)
            fprintf(out, " %s %s\n", footnotes[i].mark, footnotes[i].meaning);
}

static void put_conclusion(const struct diff *diff, FILE *out)
{
    struct interval ratio = diff->whole.ratio;
    fputc('\n', out);
    if (diff->whole.verdict != DIFF_SAME && diff->whole.evidence == DIFF_BY_TIME &&
        isfinite(log(ratio.value))) {
        bool is_faster = diff->whole.verdict == DIFF_FASTER;
        struct interval factor =
            is_faster ? (struct interval){1 / ratio.value, 1 / ratio.high, 1 / ratio.low} : ratio;
        AUTO_FREE char *interval = interval_text(factor);
        fprintf(out, "The program %s %s times as %s (%s).\n", is_faster ? "is" : "takes",
                word_ratio(factor.value).text, is_faster ? "fast" : "long", interval);
    } else if (fabs(diff->changed_ns) > 0.005 * diff->whole.ns[DIFF_BEFORE] &&
               diff->whole.ns[DIFF_BEFORE] > 0) {
        fprintf(out, "The functions that changed %s %s a run, %s of the time before.\n",
                diff->changed_ns < 0 ? "save" : "add", word_duration(fabs(diff->changed_ns)).text,
                word_percent(100 * fabs(diff->changed_ns) / diff->whole.ns[DIFF_BEFORE]).text);
    } else {
        fputs("As a whole, the program shows no measurable change.\n", out);
    }
    if (MIN(diff->views[DIFF_BEFORE]->profile->runs.count, diff->views[DIFF_AFTER]->profile->runs.count) < 3)
        words_put_wrapped(
            out, "",
            "A machine's speed varies, and so few runs cannot show by how much. To see changes of "
            "less than a factor of 2 or 3, record each side with: hprof run --repeat 5");
}

void report_diff_text(const struct diff *diff, const char *const labels[DIFF_SIDES], bool all, FILE *out)
{
    for (int side = 0; side < DIFF_SIDES; side++) {
        const struct profile *profile = diff->views[side]->profile;
        fprintf(out, "%-7s %s: ", side == DIFF_BEFORE ? "Before" : "After", labels[side]);
        fputs(word_plural(profile->runs.count, "run").text, out);
        if (profile->program != PROFILE_NONE) {
            const struct profile_module *program = profile_program(profile);
            fprintf(out, " of %s", lbasename(program->path));
            if (program->compiler)
                fprintf(out, " (%s)", program->compiler);
        }
        fprintf(out, ", %s\n", word_plural(profile->samples, "sample").text);
    }
    ARRAY_EACH (note, diff->notes)
        words_put_wrapped(out, "Note: ", *note);
    put_table(diff, all, out);
    put_conclusion(diff, out);
}
