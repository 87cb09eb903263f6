// The tables of simulated misses: by function, beside time and calls; and by the size of the input.
#include "analyzer/report/result/sections.h"
#include "analyzer/report/simulated.h"

// A share of so few misses, as in a program's start, says nothing about the code.
enum { FEWEST_MISSES_TO_NAME = 5000 };

struct ranked_row {
    const struct view_row *row;
    struct miss_figures misses;
    double weight;
};

typedef ARRAY(struct ranked_row) ranked_list;

static int by_weight(const void *left, const void *right)
{
    const struct ranked_row *a = left, *b = right;
    return COMPARE(b->weight, a->weight) ?: COMPARE(a->row, b->row);
}

// Unless the user has chosen an order, a row stands as high as its greatest share of the view's metric or of
// a kind of miss. The few misses of a kind weigh less than the many of another.
static ranked_list rank_rows(const struct view *view, bool all)
{
    struct miss_figures whole = misses_at(view->profile, NULL, 0);
    bool is_ordered =
        view->options.narrowing.order != VIEW_BY_OWN || view->metric != profile_default_metric(view->profile);
    ranked_list rows = {0};
    ARRAY_EACH (row, view->rows) {
        struct ranked_row ranked = {row, misses_at(view->profile, &view->costs.own, row->id),
                                    view_share(view, &row->own)};
        for (enum miss_kind kind = 0; kind < MISS_KINDS; kind++)
            ranked.weight = fmax(ranked.weight, 100 * ranked.misses.of[kind].count /
                                                    fmax(whole.of[kind].count, FEWEST_MISSES_TO_NAME));
        bool is_shown = ranked.weight > 0 && (all || ranked.weight >= view->options.min_percent);
        ranked.weight = is_ordered ? 0 : ranked.weight;
        if (is_shown)
            ARRAY_PUSH(rows, ranked);
    }
    ARRAY_SORT(rows, by_weight);
    return rows;
}

static const struct metric *simulated_instructions(const struct profile *profile)
{
    PROFILE_EACH_EVENT (event, profile)
        if (event->source == METRIC_SIMULATED && strcmp(event->name, "instructions") == 0)
            return event;
    return NULL;
}

static void add_columns(struct table *table, const struct view *view)
{
    const struct profile *profile = view->profile;
    bool has_time = profile_cpu(profile)->runs;
    table_add_column(table, (struct column){"CPU time", .gap = 1, .is_hidden = !has_time,
                                            .help = "Measured in the real run."});
    table_add_column(
        table, (struct column){"calls", .gap = 2, .width = 7,
                               .is_hidden = !profile->arcs.count || view_groups(&view->options.narrowing)});
    table_add_column(table, (struct column){"instructions", .gap = 2, .drop_order = 2,
                                            .is_hidden = has_time || !simulated_instructions(profile)});
    for (enum miss_kind kind = 0; kind < MISS_KINDS; kind++)
        table_add_column(table,
                         (struct column){word_misses_heading(kind).text, .gap = 2, .width = MISSES_WIDTH,
                                         .help = misses_help(kind), .drop_order = kind == MISS_LL,
                                         .is_hidden = !misses_are_known(profile, kind)});
    table_add_column(table, (struct column){word_unit(view).text, CELL_FUNCTION, .gap = 2});
}

// `row` is NULL for the sums.
static void add_figures(struct table *table, const struct view *view, const struct view_row *row,
                        struct miss_figures misses)
{
    const struct metric *cpu = profile_cpu(view->profile),
                        *instructions = simulated_instructions(view->profile);
    bool is_counted = row && row->function->counted;
    double calls = is_counted ? (double)row->function->calls : NAN;
    table_add_row(table, row ? row - view->rows.items : PROFILE_NONE);
    table_add_amount(table, cpu, view_own_amount(view, row, cpu));
    table_add_cell(table, calls, is_counted ? word_short_count(calls).text : "");
    table_add_amount(table, instructions ?: cpu, instructions ? view_own_amount(view, row, instructions) : 0);
    for (enum miss_kind kind = 0; kind < MISS_KINDS; kind++)
        table_add_cell(table, misses.of[kind].count, word_misses(misses.of[kind]).text);
}

static void name_the_worst(struct table *table, const struct view *view, const ranked_list *rows,
                           enum miss_kind kind)
{
    const struct ranked_row *worst = NULL;
    ARRAY_EACH (ranked, *rows)
        if (ranked->row->function->kind == PROFILE_NAMED &&
            ranked->misses.of[kind].count >= (worst ? worst->misses.of[kind].count : FEWEST_MISSES_TO_NAME))
            worst = ranked;
    if (!worst)
        return;
    AUTO_FREE char *name = words_cut_name(profile_label(worst->row->function), LABEL_WIDTH);
    double share = 100 * worst->misses.of[kind].count / misses_at(view->profile, NULL, 0).of[kind].count;
    text_list_add(&table->legend, "%s has the most %s: %s of them.", name, word_misses_heading(kind).text,
                  word_percent(share).text);
}

void section_misses(struct result *result, const struct view *view, struct table_limits limits)
{
    const struct profile *profile = view->profile;
    if (!misses_any_known(profile))
        return;
    bool is_code = view->options.narrowing.unit != VIEW_NO_CODE;
    char *title = xasprintf(
        is_code ? "Simulated misses in the %s itself%s" : "Simulated misses by %s%s", word_unit(view).text,
        is_code && view->options.fold && profile->arcs.count ? " and in the libraries that it called" : "");
    struct table *table = result_add_table(result, "misses", title, limits.all);
    add_columns(table, view);
    ranked_list rows = rank_rows(view, limits.all);
    for (size_t i = 0; i < MIN(rows.count, limits.rows); i++) {
        add_figures(table, view, rows.items[i].row, rows.items[i].misses);
        table_add_function(table, view, rows.items[i].row);
    }
    table->omitted = rows.count - table->rows.count;
    add_figures(table, view, NULL, misses_at(profile, NULL, 0));
    table_add_text(table, table->omitted ? "(sum; other rows: --all)" : "(sum)")->kind = CELL_WORD;
    text_list_add(&table->legend,
                  "%%: the miss rate, of all loads and stores, or of all branches; LL: the last cache");
    text_list_add(&table->legend, "to rank by one event: --event=%s, %s or %s", miss_kind_event(MISS_L1),
                  miss_kind_event(MISS_LL), miss_kind_event(MISS_BRANCH));
    name_the_worst(table, view, &rows, MISS_L1);
    name_the_worst(table, view, &rows, MISS_BRANCH);
    free(rows.items);
}

static char *subject_of(const struct miss_curve *curve)
{
    return curve->row ? words_label(curve->row->function, curve->row->has_namesake)
                      : xstrdup("(whole program)");
}

static void describe_jump(struct result *result, const struct scale *scale, const struct miss_curve *curve)
{
    AUTO_FREE char *name = curve->row ? subject_of(curve) : xstrdup("the whole program");
    text_list_add(&result->advice, "The %s miss rate of %s jumps at n = %s, from %s to %s.",
                  miss_kind_name(curve->kind), name, word_mean_count(scale->sizes[curve->jump]).text,
                  word_miss_rate(curve->points[curve->jump - 1].of[curve->kind]).text,
                  word_miss_rate(curve->points[curve->jump].of[curve->kind]).text);
}

// Of many sizes, the table has room for the ends, and for those around the jumps.
static bool shows_size(const struct scale *scale, const miss_curves *curves, size_t index)
{
    enum { MOST_COLUMNS = 6 };
    bool shows = scale->size_count <= MOST_COLUMNS || index == 0 || index == scale->size_count - 1;
    ARRAY_EACH (curve, *curves)
        shows |= curve->jump && (index == curve->jump || index == curve->jump - 1);
    return shows;
}

void section_miss_curves(struct result *result, const struct scale *scale, bool all)
{
    miss_curves curves = scale_miss_curves(scale, all);
    if (!curves.count)
        return;
    struct table *table = result_add_table(result, "miss-rates", xstrdup("Simulated miss rates"), all);
    table_add_column(table, (struct column){"misses", CELL_WORD, .gap = 2});
    table_add_column(table, (struct column){"function", CELL_NAME, .gap = 2,
                                            .width = strlen("(whole program)"), .most_width = LABEL_WIDTH});
    for (size_t i = 0; i < scale->size_count; i++)
        table_add_column(table,
                         (struct column){word_format("n=%s", word_mean_count(scale->sizes[i]).text).text,
                                         .gap = 2, .is_hidden = !all && !shows_size(scale, &curves, i)});
    table_add_column(
        table, (struct column){"jumps at", .gap = 2,
                               .help = "The size with the greatest rise, if the rate at least doubles."});
    bool is_told[MISS_KINDS] = {0};
    ARRAY_EACH (curve, curves) {
        AUTO_FREE char *subject = subject_of(curve);
        table_add_row(table, curve->row ? curve->row - scale->rows.items : PROFILE_NONE);
        table_add_text(table, miss_kind_name(curve->kind));
        table_add_text(table, subject);
        for (size_t i = 0; i < scale->size_count; i++)
            table_add_cell(table, misses_percent(curve->points[i].of[curve->kind]),
                           word_miss_rate(curve->points[i].of[curve->kind]).text);
        double size = curve->jump ? scale->sizes[curve->jump] : NAN;
        table_add_cell(table, size, curve->jump ? word_mean_count(size).text : "");
        if (curve->jump && !is_told[curve->kind])
            describe_jump(result, scale, curve);
        is_told[curve->kind] |= curve->jump;
    }
    free(curves.items);
}
