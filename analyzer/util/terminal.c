#include "analyzer/util/terminal.h"
#include "analyzer/util/memory.h"

#include <math.h>
#include <sys/ioctl.h>

enum { USUAL_WIDTH = 80, MOST_WIDTH = 1000 };

static const char *variable(const char *name)
{
    const char *value = getenv(name);
    return value ? value : "";
}

struct terminal terminal_of(FILE *out)
{
    struct winsize size;
    if (ioctl(fileno(out), TIOCGWINSZ, &size) != 0)
        return (struct terminal){0};
    long width = strtol(variable("COLUMNS"), NULL, 10);
    if (width <= 0)
        width = size.ws_col ? size.ws_col : USUAL_WIDTH;
    return (struct terminal){.width = (int)MIN(width, MOST_WIDTH),
                             .colour = !*variable("NO_COLOR") && strcmp(variable("TERM"), "dumb") != 0};
}

const char *terminal_style(struct terminal terminal, enum terminal_style style)
{
    static const char *const sequences[] = {
        [STYLE_PLAIN] = "\033[0m", [STYLE_BOLD] = "\033[1m",    [STYLE_DIM] = "\033[2m",
        [STYLE_RED] = "\033[31m",  [STYLE_YELLOW] = "\033[33m", [STYLE_GREEN] = "\033[32m",
        [STYLE_CYAN] = "\033[36m"};
    return terminal.colour ? sequences[style] : "";
}

enum terminal_style terminal_heat(double percent)
{
    return percent >= 20 ? STYLE_RED : percent >= 5 ? STYLE_YELLOW : STYLE_PLAIN;
}

int terminal_put_bar(struct terminal terminal, double percent, int cells, FILE *out)
{
    static const char *const eighths[] = {" ", "▏", "▎", "▍", "▌", "▋", "▊", "▉", "█"};
    if (!terminal.width)
        return 0;
    long left = lround(fmin(fmax(percent, 0), 100) / 100 * cells * 8);
    fputs(terminal_style(terminal, terminal_heat(percent)), out);
    for (int cell = 0; cell < cells; cell++) {
        fputs(eighths[MIN(left, 8)], out);
        left -= MIN(left, 8);
    }
    fputs(terminal_style(terminal, STYLE_PLAIN), out);
    return cells;
}
