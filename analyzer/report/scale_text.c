#include "analyzer/report/comparison.h"
#include "analyzer/report/labels.h"

#include <math.h>

enum { MOST_ROWS = 12, PLOTTED = 4, PLOT_HEIGHT = 10, PLOT_WIDTH = 56, MOST_COLUMNS = 4, AXIS_WIDTH = 14 };

static const char WHOLE[] = "(whole program)";

// Calls or time: the two are shown alike.
struct section {
    const struct scale *scale;
    bool is_time;
    ARRAY(const struct scale_row *) rows;
    FILE *out;
};

static const struct scale_series *series_of(const struct section *section, const struct scale_row *row)
{
    return section->is_time ? &row->time : &row->calls;
}

static struct word word_value(const struct section *section, double value)
{
    return section->is_time ? label_time(value) : label_count(value);
}

static int by_last_value(const void *left, const void *right, void *context)
{
    const struct section *section = context;
    const struct scale_row *a = *(const struct scale_row *const *)left,
                           *b = *(const struct scale_row *const *)right;
    size_t last = section->scale->size_count - 1;
    int order = COMPARE(series_of(section, b)->points[last].value, series_of(section, a)->points[last].value);
    return order ? order : COMPARE(a, b);
}

// Returns how many are left out.
static size_t choose_rows(struct section *section, bool all)
{
    const struct scale *scale = section->scale;
    size_t last = scale->size_count - 1, candidates = 0;
    ARRAY_EACH (row, scale->rows) {
        double value = series_of(section, row)->points[last].value;
        bool is_there = section->is_time ? value > 0 : row->function->counted;
        candidates += is_there;
        if (is_there && (all || !section->is_time || value >= 0.005 * scale->whole.points[last].value))
            ARRAY_PUSH(section->rows, row);
    }
    if (section->rows.count)
        qsort_r(section->rows.items, section->rows.count, sizeof(void *), by_last_value, section);
    section->rows.count = all ? section->rows.count : MIN(section->rows.count, MOST_ROWS);
    return candidates - section->rows.count;
}

// Of many sizes, the table has room for the first, the last and some between.
static bool has_column(const struct scale *scale, size_t index, bool all)
{
    size_t last = scale->size_count - 1;
    bool has = all;
    for (size_t column = 0; column < MOST_COLUMNS; column++)
        has |= index == column * last / (MOST_COLUMNS - 1);
    return has;
}

static void put_fit(const struct growth_fit *fit, FILE *out)
{
    struct interval number = fit->model == GROWTH_EXPONENTIAL ? fit->base : fit->exponent;
    double margin = number.high - number.value;
    struct word text = {""};
    if (fit->model == GROWTH_EXPONENTIAL)
        text = word_format("%.3f^n", number.value);
    else if (isnan(margin) && !isnan(number.value))
        text = word_format("%.2f", number.value);
    else if (margin < 9.995)
        text = word_format("%.2f ±%.2f", fabs(number.value) < 0.005 ? 0 : number.value, margin);
    AUTO_FREE char *rivals = growth_rival_names(fit, " or ");
    fprintf(out, "  %*s%s  %s%s%s%s\n", MAX(11 - words_width(text.text), 0), "", text.text,
            fit->model == GROWTH_NONE ? "too little data" : growth_name(fit->model), *rivals ? " or " : "",
            rivals, fit->is_poor ? ", a poor fit" : "");
}

static int column_width(const struct section *section, size_t index)
{
    int width = MAX(7, (int)strlen(label_count(section->scale->sizes[index]).text) + 2);
    ARRAY_EACH (row, section->rows)
        width =
            MAX(width, (int)strlen(word_value(section, series_of(section, *row)->points[index].value).text));
    return width;
}

static void put_series(const struct section *section, const struct scale_series *series, const int *widths)
{
    for (size_t i = 0; i < section->scale->size_count; i++)
        if (widths[i])
            fprintf(section->out, "  %*s", widths[i], word_value(section, series->points[i].value).text);
    put_fit(&series->fit, section->out);
}

static void put_table(const struct section *section, bool all)
{
    const struct scale *scale = section->scale;
    FILE *out = section->out;
    int name_width = (int)strlen(WHOLE);
    ARRAY_EACH (row, section->rows)
        name_width = MAX(name_width, label_width((*row)->function, (*row)->has_namesake, all));
    AUTO_FREE int *widths = xcalloc(scale->size_count, sizeof *widths);
    fprintf(out, "  %-*s", name_width, "function");
    for (size_t i = 0; i < scale->size_count; i++)
        if (has_column(scale, i, all)) {
            widths[i] = column_width(section, i);
            AUTO_FREE char *head = concat("n=", label_count(scale->sizes[i]).text, NULL);
            fprintf(out, "  %*s", widths[i], head);
        }
    fputs("     exponent  grows as\n", out);
    for (size_t i = 0; i < section->rows.count; i++) {
        const struct scale_row *row = section->rows.items[i];
        fprintf(out, "%c ", i < PLOTTED ? (char)('A' + i) : ' ');
        label_put(row->function, row->has_namesake, name_width, out);
        put_series(section, series_of(section, row), widths);
    }
    if (section->is_time) {
        fprintf(out, "  %-*s", name_width, WHOLE);
        put_series(section, &scale->whole, widths);
    }
}

static int cell_of(double value, double low, double high, int cells)
{
    return high > low ? (int)lround(log(value / low) / log(high / low) * (cells - 1)) : 0;
}

// Dots join neighbouring points; letters are drawn over them afterwards, and a shared cell gets a star.
static void draw(const struct section *section, char grid[PLOT_HEIGHT][PLOT_WIDTH], double low, double high)
{
    const struct scale *scale = section->scale;
    for (size_t row = 0; row < MIN(section->rows.count, PLOTTED); row++) {
        const struct growth_point *points = series_of(section, section->rows.items[row])->points;
        for (size_t i = 0, from = 0; i < scale->size_count; i++) {
            int x =
                cell_of(scale->sizes[i], scale->sizes[0], scale->sizes[scale->size_count - 1], PLOT_WIDTH);
            for (int step = (int)from + 3;
                 i && points[i].value > 0 && points[i - 1].value > 0 && step < x - 1; step += 3) {
                double along = (double)(step - (int)from) / (x - (int)from);
                double value = points[i - 1].value * pow(points[i].value / points[i - 1].value, along);
                char *cell = &grid[cell_of(value, low, high, PLOT_HEIGHT)][step];
                *cell = (char)(*cell == ' ' ? '.' : *cell);
            }
            from = x;
            if (points[i].value > 0) {
                char *cell = &grid[cell_of(points[i].value, low, high, PLOT_HEIGHT)][x];
                *cell = (char)(*cell == ' ' || *cell == '.' ? 'A' + row : '*');
            }
        }
    }
}

static void put_plot(const struct section *section)
{
    const struct scale *scale = section->scale;
    double low = INFINITY, high = 0;
    for (size_t row = 0; row < MIN(section->rows.count, PLOTTED); row++)
        for (size_t i = 0; i < scale->size_count; i++) {
            double value = series_of(section, section->rows.items[row])->points[i].value;
            low = value > 0 ? fmin(low, value) : low;
            high = fmax(high, value);
        }
    if (!(high > low))
        return;
    char grid[PLOT_HEIGHT][PLOT_WIDTH];
    memset(grid, ' ', sizeof grid);
    draw(section, grid, low, high);
    fputc('\n', section->out);
    for (int y = PLOT_HEIGHT - 1; y >= 0; y--) {
        int length = PLOT_WIDTH;
        while (length && grid[y][length - 1] == ' ')
            length--;
        fprintf(section->out, "%*s |%.*s\n", AXIS_WIDTH,
                y % (PLOT_HEIGHT - 1) ? "" : word_value(section, y ? high : low).text, length, grid[y]);
    }
    char line[PLOT_WIDTH + 1] = "";
    fprintf(section->out, "%*s +%s\n%*s  %-*s%*s\n", AXIS_WIDTH, "", (char *)memset(line, '-', PLOT_WIDTH),
            AXIS_WIDTH, "log-log; n =", PLOT_WIDTH / 2, label_count(scale->sizes[0]).text, PLOT_WIDTH / 2,
            label_count(scale->sizes[scale->size_count - 1]).text);
}

// Returns whether any row shown is left between models.
static bool put_section(const struct scale *scale, bool is_time, bool all, FILE *out)
{
    struct section section = {.scale = scale, .is_time = is_time, .out = out};
    size_t hidden = choose_rows(&section, all);
    if (!is_time && !section.rows.count) {
        fputs("\nNo calls were counted. They show growth far more sharply than times: build with -pg.\n",
              out);
        return false;
    }
    fputs(is_time ? "\nCPU time per run, in the function itself and in the libraries that it called\n"
                  : "\nCalls per run, counted exactly\n",
          out);
    put_table(&section, all);
    if (hidden)
        fprintf(out, "  (%s not shown: --all)\n", word_plural(hidden, "smaller function").text);
    bool is_unsure = false;
    ARRAY_EACH (row, section.rows) {
        is_unsure |= series_of(&section, *row)->fit.rivals != 0;
        if (!is_time && !(*row)->function->calls_exact)
            fprintf(out, "  %s has inlined copies, whose calls are missing: build with -fno-inline.\n",
                    (*row)->function->name);
    }
    put_plot(&section);
    free(section.rows.items);
    return is_unsure;
}

static void put_prediction(const struct scale *scale, FILE *out)
{
    struct word size = label_count(scale->predict_size);
    if (scale->dominant == PROFILE_NONE) {
        fprintf(out, "\nToo little was measured to predict n = %s. Choose larger sizes.\n", size.text);
        return;
    }
    const struct scale_row *top = &scale->rows.items[scale->dominant];
    AUTO_FREE char *name = label_of(top->function, top->has_namesake);
    AUTO_FREE char *text =
        xasprintf("At n = %s, %s should dominate: about %s, of %s in all, if the growth holds.", size.text,
                  name, label_time(top->time.predicted).text, label_time(scale->whole.predicted).text);
    if (scale->contender != PROFILE_NONE)
        text = reconcat(text, text, " The data cannot rule out ",
                        scale->rows.items[scale->contender].function->name, ".", NULL);
    fputc('\n', out);
    words_put_wrapped(out, "", text);
}

void report_scale_text(const struct scale *scale, bool all, FILE *out)
{
    const struct profile *profile = scale->views[scale->size_count - 1]->profile;
    size_t runs = 0;
    for (size_t i = 0; i < scale->size_count; i++)
        runs += scale->views[i]->profile->runs.count;
    if (profile->program != PROFILE_NONE)
        fprintf(out, "%s: ", lbasename(profile_program(profile)->path));
    fprintf(out, "%zu sizes, %s", scale->size_count, word_plural(runs, "run").text);
    if (profile_program(profile)->compiler)
        fprintf(out, "; built with %s", profile_program(profile)->compiler);
    fputc('\n', out);
    bool is_unsure = put_section(scale, false, all, out);
    is_unsure |= put_section(scale, true, all, out);
    fputs("\nexponent: the slope of the log-log plot, with its 95% interval\n", out);
    if (is_unsure)
        fputs("or: the data cannot tell these models apart; a wider range of sizes would help\n", out);
    if (scale->predict_size)
        put_prediction(scale, out);
}
