// The log-log plot of `hprof scale`, in characters.
#include "analyzer/report/text.h"

#include <math.h>

enum { PLOT_HEIGHT = 10, PLOT_WIDTH = 56, AXIS_WIDTH = 14 };

struct plot {
    const struct scale *scale;
    const struct growth_point *points[SCALE_PLOTTED];
    size_t count;
};

static int cell_of(double value, double low, double high, int cells)
{
    return high > low ? (int)lround(log(value / low) / log(high / low) * (cells - 1)) : 0;
}

// Dots join neighbouring points; letters are drawn over them afterwards, and a shared cell gets a star.
static void draw(const struct plot *plot, char grid[PLOT_HEIGHT][PLOT_WIDTH], double low, double high)
{
    const struct scale *scale = plot->scale;
    for (size_t row = 0; row < plot->count; row++) {
        const struct growth_point *points = plot->points[row];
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

static void put_plot(const struct plot *plot, const struct metric *metric, FILE *out)
{
    const struct scale *scale = plot->scale;
    double low = INFINITY, high = 0;
    for (size_t row = 0; row < plot->count; row++)
        for (size_t i = 0; i < scale->size_count; i++) {
            double value = plot->points[row][i].value;
            low = value > 0 ? fmin(low, value) : low;
            high = fmax(high, value);
        }
    if (!(high > low))
        return;
    char grid[PLOT_HEIGHT][PLOT_WIDTH];
    memset(grid, ' ', sizeof grid);
    draw(plot, grid, low, high);
    fputc('\n', out);
    for (int y = PLOT_HEIGHT - 1; y >= 0; y--) {
        int length = PLOT_WIDTH;
        while (length && grid[y][length - 1] == ' ')
            length--;
        fprintf(out, "%*s |%.*s\n", AXIS_WIDTH,
                y % (PLOT_HEIGHT - 1) ? "" : word_mean(metric, y ? high : low).text, length, grid[y]);
    }
    char line[PLOT_WIDTH + 1] = "";
    fprintf(out, "%*s +%s\n%*s  %-*s%*s\n", AXIS_WIDTH, "", (char *)memset(line, '-', PLOT_WIDTH), AXIS_WIDTH,
            "log-log; n =", PLOT_WIDTH / 2, word_mean_count(scale->sizes[0]).text, PLOT_WIDTH / 2,
            word_mean_count(scale->sizes[scale->size_count - 1]).text);
}

void text_put_plot(const struct scale *scale, const struct table *table, const struct metric *metric,
                   FILE *out)
{
    struct plot plot = {.scale = scale};
    ARRAY_EACH (shown, table->rows)
        if (shown->subject != PROFILE_NONE && plot.count < SCALE_PLOTTED) {
            const struct scale_row *row = &scale->rows.items[shown->subject];
            plot.points[plot.count++] = metric ? row->own.points : row->calls.points;
        }
    put_plot(&plot, metric, out);
}
