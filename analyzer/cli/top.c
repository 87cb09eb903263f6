// top.c: `hprof top` shows a running program's hottest functions.
#include "analyzer/cli/commands.h"
#include "analyzer/cli/target.h"
#include "analyzer/top/pages.h"
#include "analyzer/top/screen.h"
#include "analyzer/util/output_file.h"

static const struct option_spec own_options[] = {
    {0, "stdio", .help = "print each refresh instead of using the whole screen"},
    {'n', "count", "N", .help = "stop after N refreshes"},
    {'d', "delay", "SECONDS", .help = "refresh this often (1)"},
    {'E', "entries", "N", .help = "print this many functions (20)"},
    {'s', "sort", "KEY", "self (the default), total, calls or name", .choices = "self total calls name"},
    {0, "expand", .help = "give library functions rows of their own"},
    {'F', "frequency", "HZ", .help = "take this many samples per CPU second"},
    {0, "duration", "SECONDS", .help = "stop after this long"},
    {'o', "output", "FILE", "also save the profile in FILE", .kind = VALUE_FILE},
    {0}};

struct settings {
    struct top_request request;
    long long refreshes, entries;
};

static bool read_order(const char *name, enum board_order *order, struct error *err)
{
    for (*order = 0; *order < BOARD_ORDERS; ++*order)
        if (!name || strcmp(name, board_order_name(*order)) == 0)
            return true;
    return error_usage(err, "--sort needs self, total, calls or name, not \"%s\"", name);
}

static bool read_settings(const struct arguments *arguments, struct settings *settings, struct error *err)
{
    struct top_request *request = &settings->request;
    long long frequency = 0;
    double delay = 1;
    settings->entries = 20;
    if (!option_integer(arguments, "count", 1, 1000000000, &settings->refreshes, err) ||
        !option_integer(arguments, "entries", 1, 1000000, &settings->entries, err) ||
        !option_integer(arguments, "frequency", 1, RUN_HIGHEST_FREQUENCY, &frequency, err) ||
        !option_real(arguments, "delay", 0.1, 3600, &delay, err))
        return false;
    request->frequency = (uint64_t)frequency;
    request->delay_ns = (uint64_t)(delay * 1e9);
    request->output = option_value(arguments, "output");
    request->owns_terminal = !option_value(arguments, "stdio") && screen_is_possible();
    return !request->output || output_file_check_profile(request->output, err);
}

static void print_board(const struct board *board, const char *subject, const struct settings *settings)
{
    struct page page = page_of_functions(board, subject);
    page_print(&page, (size_t)settings->entries, stdout);
    page_free(&page);
}

// Returns whether all the refreshes that were asked for are printed, or nobody reads them.
static bool print_refreshes(struct top_source *source, struct board *board, const struct settings *settings)
{
    while (top_source_wait(source, -1)) {
        struct profile *profile;
        if (!top_source_refresh(source, &profile))
            continue;
        board_refresh(board, profile);
        print_board(board, source->subject, settings);
        if (board->refreshes == (size_t)settings->refreshes || ferror(stdout))
            return true;
    }
    return false;
}

// What was on the screen is gone, so the whole run follows the program's own output.
static bool show(struct board *board, const struct settings *settings, int *status, struct error *err)
{
    struct top_source source;
    if (!top_source_open(&source, &settings->request, err))
        return false;
    bool ok = true, is_complete = false;
    if (settings->request.owns_terminal)
        ok = screen_run(&source, board, (size_t)settings->refreshes, err);
    else
        is_complete = print_refreshes(&source, board, settings);
    board->is_cumulative = true;
    board_refresh(board, top_source_finish(&source));
    *status = source.watch.status;
    AUTO_FREE char *subject = xstrdup(source.subject);
    bool closed = top_source_close(&source, err);
    if (ok && !is_complete)
        print_board(board, subject, settings);
    return ok && closed;
}

static bool top(const struct arguments *arguments, struct error *err)
{
    __attribute__((cleanup(target_free))) struct target target;
    struct settings settings = {.request.target = &target};
    struct board board = {.expands = option_value(arguments, "expand")};
    int status = 0;
    bool ok = target_read(arguments, &target, err) && read_settings(arguments, &settings, err) &&
              read_order(option_value(arguments, "sort"), &board.order, err) &&
              show(&board, &settings, &status, err);
    board_free(&board);
    if (ok)
        watch_end_alike(status);
    return ok;
}

const struct command top_command = {
    .name = "top",
    .usage = "[OPTION]... [--] PROGRAM [ARGUMENT]...\n[OPTION]... -p PID",
    .summary = "watch the hottest functions and their calls per second, live",
    .details = "A program that top started ends when top does.",
    .example = "hprof top ./prog input.txt",
    .options = {own_options, target_options},
    .operands = VALUE_COMMAND,
    .run = top,
};
