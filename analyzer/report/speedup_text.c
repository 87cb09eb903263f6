// `hprof scale --threads` as text, with a plot in characters.
#include "analyzer/report/speedup.h"
#include "analyzer/report/text.h"

#include <math.h>

enum { PLOT_HEIGHT = 9, PLOT_WIDTH = 49, AXIS_WIDTH = 8, CURVE_STEP = 3 };

struct plot {
    char cells[PLOT_HEIGHT][PLOT_WIDTH + 1];
    double first, last, top; // Of the threads, and of the speed-up, which starts at 0.
};

static int column_of(const struct plot *plot, double threads)
{
    return (int)lround((threads - plot->first) / (plot->last - plot->first) * (PLOT_WIDTH - 1));
}

static void mark(struct plot *plot, double threads, double gain, char sign)
{
    plot->cells[lround(fmin(gain / plot->top, 1) * (PLOT_HEIGHT - 1))][column_of(plot, threads)] = sign;
}

// Each count under its column, where there is room.
static void put_counts(const struct plot *plot, const struct speedup *speedup, FILE *out)
{
    int column = fprintf(out, "%*s", AXIS_WIDTH, word_format("%ss", speedup_unit(speedup)).text);
    ARRAY_EACH (point, speedup->points) {
        int gap = AXIS_WIDTH + 2 + column_of(plot, point->runs.threads) - column;
        column += gap > 0 ? fprintf(out, "%*s%u", gap, "", point->runs.threads) : 0;
    }
    fprintf(out, "\n%*s  * measured   - %s law   . ideal\n", AXIS_WIDTH, "",
            speedup->is_weak ? "Gustafson's" : "Amdahl's");
}

static void put_plot(const struct speedup *speedup, FILE *out)
{
    struct plot plot = {.first = speedup->points.items[0].runs.threads,
                        .last = speedup_last(speedup)->runs.threads};
    memset(plot.cells, ' ', sizeof plot.cells);
    ARRAY_EACH (point, speedup->points)
        plot.top = fmax(plot.top, fmax(point->runs.threads, ceil(point->speedup.value - 0.1)));
    for (int column = 0; column < PLOT_WIDTH; column += CURVE_STEP) {
        double threads = plot.first + (plot.last - plot.first) * column / (PLOT_WIDTH - 1);
        mark(&plot, threads, threads, '.');
        mark(&plot, threads, speedup_predict(speedup, threads).value, '-');
    }
    ARRAY_EACH (point, speedup->points)
        mark(&plot, point->runs.threads, point->speedup.value, '*');
    fputc('\n', out);
    for (int row = PLOT_HEIGHT - 1; row >= 0; row--) {
        int length = PLOT_WIDTH;
        while (length && plot.cells[row][length - 1] == ' ')
            length--;
        bool has_label = row % (PLOT_HEIGHT / 2) == 0;
        fprintf(out, "%*s |%.*s\n", AXIS_WIDTH,
                has_label ? word_format("%g", plot.top * row / (PLOT_HEIGHT - 1)).text : "", length,
                plot.cells[row]);
    }
    char rule[PLOT_WIDTH + 1] = "";
    fprintf(out, "%*s +%s\n", AXIS_WIDTH, "", (char *)memset(rule, '-', PLOT_WIDTH));
    put_counts(&plot, speedup, out);
}

void report_speedup_text(const struct speedup *speedup, bool all, FILE *out)
{
    AUTO_RESULT result = result_of_speedup(speedup, all);
    text_put_header(&result, "", out);
    ARRAY_EACH (table, result.tables) {
        text_put_table(*table, out);
        if (table == result.tables.items)
            put_plot(speedup, out);
    }
    text_put_list("  ", &result.advice, out);
    fputc('\n', out);
    words_put_wrapped(out, "", result.headline);
}
