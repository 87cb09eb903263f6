#include "analyzer/top/pages.h"
#include "analyzer/report/words.h"

#include <math.h>

enum { TAB_STOP = 8 };

static void add(struct page *page, char *text, uint64_t key, double percent)
{
    ARRAY_PUSH(page->lines, (struct page_line){text, key, percent, false});
}

static void add_heading(struct page *page, char *text)
{
    ARRAY_PUSH(page->lines, (struct page_line){text, .is_heading = true});
}

static struct word share(double percent)
{
    struct word word = {""};
    if (percent > 0)
        word = word_format("%.1f%%", MIN(percent, 100));
    return word;
}

static char *label(const struct view *view, const struct view_row *row)
{
    AUTO_FREE char *place = words_row_place(view, row);
    return xasprintf("%s%s%s", profile_label(row->function), *place ? "  " : "", place);
}

static char *describe_span(const struct board *board)
{
    if (board->elapsed_ns <= 0)
        return xstrdup(board->refreshes ? "idle" : "waiting for the first samples");
    return xasprintf("%s %s: %.2f CPUs, %s; sorted by %s", board->is_cumulative ? "all" : "last",
                     word_duration(board->elapsed_ns).text, board->cpu_ns / board->elapsed_ns,
                     word_plural((uint64_t)board->whole.samples, "sample").text,
                     board_order_name(board->order));
}

static struct word rate_of(const struct board *board, const struct board_row *entry)
{
    const struct profile_function *function = entry->row->function;
    if (!function->counted || board->elapsed_ns <= 0)
        return (struct word){""};
    double rate = entry->figures.calls * 1e9 / board->elapsed_ns;
    struct word word = word_count((uint64_t)round(rate));
    if (rate > 0 && rate < 9.95)
        word = word_format("%.1f", rate);
    return word;
}

struct page page_of_functions(const struct board *board, const char *subject)
{
    struct page page = {0};
    add(&page,
        board->profile ? xasprintf("%s, after %s", subject, word_duration(board->profile->elapsed_ns).text)
                       : xstrdup(subject),
        0, 0);
    add(&page, describe_span(board), 0, 0);
    add_heading(&page, xasprintf("%7s %7s %13s  function", "self", "total", "calls/s"));
    page.hottest = page.fixed = page.lines.count;
    ARRAY_EACH (entry, board->rows) {
        double scale = board->whole.own_ns > 0 ? 100 / board->whole.own_ns : 0,
               self = entry->figures.own_ns * scale;
        const struct profile_function *function = entry->row->function;
        AUTO_FREE char *name = label(board->view, entry->row);
        add(&page,
            xasprintf("%7s %7s %13s%c %s", share(self).text, share(entry->figures.total_ns * scale).text,
                      rate_of(board, entry).text, function->counted && !function->calls_exact ? '+' : ' ',
                      name),
            entry->key, self);
    }
    return page;
}

// Starts a page about one function.
static const struct view_row *begin(struct page *page, const struct board *board, uint64_t key)
{
    const struct view *view = board->view;
    for (size_t i = 0; view && i < view->rows.count; i++) {
        const struct view_row *row = &view->rows.items[i];
        if (board_key(view, row) != key)
            continue;
        add(page, label(view, row), 0, 0);
        add(page,
            xasprintf("all %s: self %s, total %s%s%s", word_duration(board->profile->elapsed_ns).text,
                      word_percent(view_percent(view, row->own.amount)).text,
                      word_percent(view_percent(view, row->total.amount)).text,
                      row->function->counted ? ", " : "",
                      row->function->counted ? word_plural(row->function->calls, "call").text : ""),
            0, 0);
        page->hottest = page->fixed = page->lines.count;
        return row;
    }
    add(page, xstrdup("This function is not in the present view."), 0, 0);
    return NULL;
}

static void add_arc(struct page *page, const struct view *view, const struct view_arc *arc, uint32_t other)
{
    const struct view_row *row = &view->rows.items[other];
    AUTO_FREE char *name = label(view, row);
    double percent = view_percent(view, arc->total);
    add(page,
        xasprintf("%7s %15s  %s", share(percent).text, arc->counted ? word_count(arc->calls).text : "", name),
        board_key(view, row), percent);
}

struct page page_of_calls(const struct board *board, uint64_t key)
{
    struct page page = {0};
    const struct view *view = board->view;
    const struct view_row *row = begin(&page, board, key);
    if (!row)
        return page;
    add_heading(&page, xasprintf("%7s %15s  callers", "time", "calls"));
    page.hottest = page.fixed = page.lines.count;
    for (uint32_t i = row->callers.count; i--;) {
        const struct view_arc *arc = &view->arcs.items[view->arcs_by_callee[row->callers.first + i]];
        add_arc(&page, view, arc, arc->caller);
    }
    add(&page, xstrdup(""), 0, 0);
    add_heading(&page, xasprintf("%7s %15s  callees", "time", "calls"));
    for (uint32_t i = 0; i < row->callees.count; i++) {
        const struct view_arc *arc = &view->arcs.items[row->callees.first + i];
        add_arc(&page, view, arc, arc->callee);
    }
    return page;
}

static char *printable_source(const char *line)
{
    char *text = xstrdup("");
    AUTO_FREE char *copy = xstrndup(line, BUFSIZ);
    for (char *rest = copy, *piece; (piece = strsep(&rest, "\t"));) {
        AUTO_FREE char *clean = text_clean(piece);
        AUTO_FREE char *start = text;
        int width = words_width(start) + words_width(clean);
        text = xasprintf("%s%s%*s", start, clean, rest ? TAB_STOP - width % TAB_STOP : 0, "");
    }
    return text;
}

static void add_source_line(struct page *page, const struct board *board, const struct listing_line *line,
                            size_t number, const char *source)
{
    const struct view *view = board->view;
    uint64_t calls = 0, key = 0;
    for (uint32_t i = line ? line->calls.count : 0; i--;) {
        const struct listing_call *call = &board->listing.calls.items[line->calls.first + i];
        calls = profile_count_sum(calls, call->calls);
        key = call->row == PROFILE_NONE ? key : board_key(view, &view->rows.items[call->row]);
    }
    double self = line ? view_percent(view, line->own.amount) : 0,
           total = line ? view_percent(view, line->total.amount) : 0;
    AUTO_FREE char *text = printable_source(source);
    add(page,
        xasprintf("%7s %7s %13s %5zu  %s", share(self).text, share(total).text,
                  calls ? word_count(calls).text : "", number, text),
        key, total);
}

struct page page_of_source(const struct board *board, uint64_t key)
{
    struct page page = {0};
    const struct view_row *row = begin(&page, board, key);
    if (!row)
        return page;
    const char *path = row->function->file;
    __attribute__((cleanup(text_file_free))) struct text_file text = {0};
    struct error err;
    bool is_stale;
    if (!path || !view_read_source(board->view, path, row->function->module, &text, &is_stale, &err)) {
        add(&page,
            path ? text_clean(err.text)
                 : xasprintf("Its source is not known; %s.",
                             profile_remedy_for_lines(board->view->profile, row->function->module)),
            0, 0);
        return page;
    }
    add_heading(&page, xasprintf("%7s %7s %13s %5s  %s%s", "self", "total", "calls", "line", lbasename(path),
                                 is_stale ? " (newer than the program)" : ""));
    page.fixed = page.lines.count;

    AUTO_FREE const struct listing_line **of_line = xcalloc(text.count + 1, sizeof(void *));
    const struct listing_line *hottest = NULL;
    ARRAY_EACH (line, board->listing.lines) {
        if (line->file != path || line->line > text.count)
            continue;
        bool is_its = &board->view->rows.items[line->row] == row;
        if (is_its || !of_line[line->line])
            of_line[line->line] = line;
        if (is_its && line->line && (!hottest || line->total.amount > hottest->total.amount))
            hottest = line;
    }
    for (size_t i = 0; i < text.count; i++)
        add_source_line(&page, board, of_line[i + 1], i + 1, text.lines[i]);
    page.hottest = page.fixed + MAX(hottest ? hottest->line : row->function->line, 1) - 1;
    return page;
}

void page_print(const struct page *page, size_t most_rows, FILE *out)
{
    for (size_t i = 0; i < page->lines.count && i < page->fixed + most_rows; i++) {
        words_put_cut(out, page->lines.items[i].text, words_room(out));
        fputc('\n', out);
    }
    fputc('\n', out);
    fflush(out);
}

void page_free(struct page *page)
{
    ARRAY_EACH (line, page->lines)
        free(line->text);
    free(page->lines.items);
    *page = (struct page){0};
}
