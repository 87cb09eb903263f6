// The result of `hprof scale`.
#include "analyzer/report/result/sections.h"
#include "analyzer/report/simulated.h"

#include <math.h>
#include <safe-ctype.h>

enum { MOST_ROWS = 12, MOST_COLUMNS = 4 };
static const double least_share = 0.005;

static const char WHOLE[] = "(whole program)";

// Calls or the metric: the two are shown alike.
struct section {
    const struct scale *scale;
    const struct metric *metric; // NULL for calls.
    bool all;
    ARRAY(const struct scale_row *) rows;
};

static const struct scale_series *series_of(const struct section *section, const struct scale_row *row)
{
    return section->metric ? &row->own : &row->calls;
}

static double last_value(const struct section *section, const struct scale_series *series)
{
    return series->points[section->scale->size_count - 1].value;
}

static int by_last_value(const void *left, const void *right, void *section)
{
    const struct scale_row *a = *(const struct scale_row *const *)left,
                           *b = *(const struct scale_row *const *)right;
    return COMPARE(last_value(section, series_of(section, b)), last_value(section, series_of(section, a)))
               ?: COMPARE(a, b);
}

// Returns how many are left out.
static size_t choose_rows(struct section *section)
{
    double least =
        section->all || !section->metric ? 0 : least_share * last_value(section, &section->scale->whole);
    size_t candidates = 0;
    ARRAY_EACH (row, section->scale->rows) {
        double value = last_value(section, series_of(section, row));
        bool is_there = section->metric ? value > 0 : row->function->counted;
        candidates += is_there;
        if (is_there && value >= least)
            ARRAY_PUSH(section->rows, row);
    }
    if (section->rows.count)
        qsort_r(section->rows.items, section->rows.count, sizeof(void *), by_last_value, section);
    section->rows.count = section->all ? section->rows.count : MIN(section->rows.count, MOST_ROWS);
    return candidates - section->rows.count;
}

// Of many sizes, the table has room for the first, the last and some between.
static bool shows_size(const struct section *section, size_t index)
{
    bool shows = section->all;
    for (size_t column = 0; column < MOST_COLUMNS; column++)
        shows |= index == column * (section->scale->size_count - 1) / (MOST_COLUMNS - 1);
    return shows;
}

static void add_columns(struct table *table, const struct section *section)
{
    table_add_column(table, (struct column){"", CELL_WORD, .width = 1});
    table_add_column(table, (struct column){"function", CELL_NAME, .gap = 1, .width = strlen(WHOLE),
                                            .most_width = LABEL_WIDTH});
    for (size_t i = 0; i < section->scale->size_count; i++) {
        struct word heading = word_format("n=%s", word_mean_count(section->scale->sizes[i]).text);
        table_add_column(table,
                         (struct column){heading.text, .gap = 2, .width = MAX(words_width(heading.text), 7),
                                         .is_hidden = !shows_size(section, i)});
    }
    table_add_column(table, (struct column){"exponent", .gap = 2, .width = 11,
                                            .help = "The slope of the log-log plot, with its 95% interval."});
    table_add_column(table,
                     (struct column){"grows as", CELL_WORD, .gap = 2,
                                     .help = "The best model, and any that the data cannot tell from it."});
}

char *scale_model_text(const struct growth_fit *fit)
{
    AUTO_FREE char *rivals = growth_rival_names(fit, " or ");
    return concat(growth_name(fit->model) ?: "too little data", *rivals ? " or " : "", rivals,
                  fit->is_poor ? ", a poor fit" : "", NULL);
}

static struct word word_exponent(const struct growth_fit *fit)
{
    double value = fit->exponent.value, margin = fit->exponent.high - value;
    if (fit->model == GROWTH_EXPONENTIAL)
        return word_format("%.3f^n", fit->base.value);
    if (isnan(margin) && !isnan(value))
        return word_format("%.2f", value);
    return margin < 9.995 ? word_format("%.2f ±%.2f", fabs(value) < 0.005 ? 0 : value, margin)
                          : (struct word){""};
}

static void add_series(struct table *table, const struct section *section, const struct scale_series *series)
{
    for (size_t i = 0; i < section->scale->size_count; i++)
        table_add_cell(table, series->points[i].value,
                       word_mean(section->metric, series->points[i].value).text);
    AUTO_FREE char *model = scale_model_text(&series->fit);
    table_add_cell(table, series->fit.exponent.value, word_exponent(&series->fit).text);
    table_add_text(table, model);
}

static void add_rows(struct table *table, const struct section *section)
{
    for (size_t i = 0; i < section->rows.count; i++) {
        const struct scale_row *row = section->rows.items[i];
        AUTO_FREE char *label = words_label(row->function, row->has_namesake);
        table_add_row(table, row - section->scale->rows.items);
        table_add_text(table, i < SCALE_PLOTTED ? word_format("%c", (char)('A' + i)).text : "");
        table_add_text(table, label);
        add_series(table, section, series_of(section, row));
    }
    if (section->metric) {
        table_add_row(table, PROFILE_NONE);
        table_add_text(table, "");
        table_add_text(table, WHOLE);
        add_series(table, section, &section->scale->whole);
    }
}

// Returns whether any row shown is left between models.
static bool add_section(struct result *result, const struct scale *scale, const struct metric *metric,
                        bool all)
{
    struct section section = {scale, metric, .all = all};
    size_t omitted = choose_rows(&section);
    if (!metric && !section.rows.count) {
        const char *advice = scale->views[0]->profile->counting_advice;
        if (advice && !profile_has_counts(scale->views[0]->profile))
            text_list_add(&result->notes,
                          "No calls were counted. They show growth far more sharply than times: %s.", advice);
        return false;
    }
    char *title = metric ? words_per_run_title(metric) : xstrdup("Calls per run, counted exactly");
    struct table *table = result_add_table(result, metric ? "amounts" : "calls", title, all);
    add_columns(table, &section);
    add_rows(table, &section);
    table_omit(table, omitted, "smaller function");
    bool is_unsure = false;
    ARRAY_EACH (row, section.rows) {
        is_unsure |= series_of(&section, *row)->fit.rivals != 0;
        if (!metric && !(*row)->function->calls_exact)
            text_list_add(&table->legend,
                          "%s has inlined copies, whose calls are missing: build with -fno-inline.",
                          profile_label((*row)->function));
    }
    free(section.rows.items);
    return is_unsure;
}

static char *prediction(const struct scale *scale)
{
    const struct metric *metric = scale_metric(scale);
    struct word size = word_mean_count(scale->predict_size);
    if (scale->dominant == PROFILE_NONE)
        return xasprintf("Too little was measured to predict n = %s. Choose larger sizes.", size.text);
    const struct scale_row *top = &scale->rows.items[scale->dominant];
    AUTO_FREE char *name = words_label(top->function, top->has_namesake);
    char *text = xasprintf("At n = %s, %s should dominate: about %s, of %s in all, if the growth holds.",
                           size.text, name, word_mean(metric, top->own.predicted).text,
                           word_mean(metric, scale->whole.predicted).text);
    if (scale->contender == PROFILE_NONE)
        return text;
    return reconcat(text, text, " The data cannot rule out ",
                    profile_label(scale->rows.items[scale->contender].function), ".", NULL);
}

struct result result_of_scale(const struct scale *scale, bool all)
{
    struct result result = {.headline = scale->predict_size ? prediction(scale) : NULL,
                            .subject = scale->dominant};
    const struct profile_module *program = profile_program(scale->views[scale->size_count - 1]->profile);
    size_t runs = 0;
    for (size_t i = 0; i < scale->size_count; i++)
        runs += scale->views[i]->profile->runs.count;
    text_list_add(&result.facts, "%s%s%zu sizes, %s%s%s", lbasename(program->path ?: ""),
                  program->path ? ": " : "", scale->size_count, word_plural(runs, "run").text,
                  program->compiler ? "; built with " : "", program->compiler ?: "");
    for (size_t i = 0; i < scale->warning_count; i++)
        text_list_add(&result.warnings, "%c%s.", TOUPPER(*scale->warnings[i]), scale->warnings[i] + 1);
    if (scale->views[0]->profile->simulation.simulator)
        ARRAY_PUSH(result.notes, words_simulation(&scale->views[0]->profile->simulation));
    bool is_unsure = add_section(&result, scale, NULL, all);
    is_unsure |= add_section(&result, scale, scale_metric(scale), all);
    text_list_add(&result.advice, "exponent: the slope of the log-log plot, with its 95%% interval");
    if (is_unsure)
        text_list_add(&result.advice,
                      "or: the data cannot tell these models apart; a wider range of sizes would help");
    section_miss_curves(&result, scale, all);
    return result;
}
