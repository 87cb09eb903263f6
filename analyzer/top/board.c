#include "analyzer/top/board.h"

const char *board_order_name(enum board_order order)
{
    static const char *const names[BOARD_ORDERS] = {"self", "total", "calls", "name"};
    return names[order];
}

static uint32_t hash(const char *text, uint32_t start)
{
    return text ? xcrc32((const unsigned char *)text, (int)strlen(text), start) : start;
}

uint64_t board_key(const struct view *view, const struct view_row *row)
{
    const struct profile_function *function = row->function;
    const char *module =
        function->module == PROFILE_NONE ? NULL : view->profile->modules.items[function->module].path;
    return (uint64_t)hash(function->name, hash(function->symbol, 1)) << 32 |
           hash(function->file, hash(module, function->line)) | 1;
}

static struct board_figures figures_of(const struct view_row *row)
{
    return (struct board_figures){row->own.amount, row->total.amount, (double)row->function->calls,
                                  row->own.samples};
}

// Each profile is scaled anew to the kernel's clocks, which moves a little time between old samples.
static struct board_figures growth(const struct view_row *now, const struct view_row *before)
{
    bool has_own = now->own.samples > before->own.samples || now->own.samples == 0;
    bool has_total = now->total.samples > before->total.samples || now->total.samples == 0;
    double own_ns = has_own ? MAX(now->own.amount - before->own.amount, 0) : 0;
    return (struct board_figures){own_ns,
                                  has_total ? MAX(now->total.amount - before->total.amount, own_ns) : 0,
                                  MAX((double)now->function->calls - (double)before->function->calls, 0),
                                  MAX(now->own.samples - before->own.samples, 0)};
}

static int compare_rows(const void *left, const void *right, void *context)
{
    const struct board_row *a = left, *b = right;
    const struct board *board = context;
    int by_name = strcmp(a->row->function->name, b->row->function->name);
    int first = board->order == BOARD_BY_TOTAL   ? COMPARE(b->figures.total_ns, a->figures.total_ns)
                : board->order == BOARD_BY_CALLS ? COMPARE(b->figures.calls, a->figures.calls)
                : board->order == BOARD_BY_NAME  ? by_name
                                                 : 0;
    return first ?: COMPARE(b->figures.own_ns, a->figures.own_ns) ?: COMPARE(b->figures.total_ns, a->figures.total_ns) ?: by_name ?: COMPARE(a->key, b->key);
}

static void add_rows(struct board *board, const struct view *earlier)
{
    struct pair_map row_of_key = {0};
    for (uint32_t i = 0; earlier && i < earlier->rows.count; i++)
        pair_map_intern(&row_of_key, board_key(earlier, &earlier->rows.items[i]), 0, i);
    ARRAY_EACH (row, board->view->rows) {
        struct board_row entry = {board_key(board->view, row), row, figures_of(row)};
        uint32_t before = pair_map_find(&row_of_key, entry.key, 0);
        if (earlier && before != PAIR_MAP_ABSENT)
            entry.figures = growth(row, &earlier->rows.items[before]);
        board->whole.own_ns += entry.figures.own_ns;
        board->whole.samples += entry.figures.samples;
        board->whole.calls += entry.figures.calls;
        if (entry.figures.total_ns > 0 || entry.figures.calls > 0)
            ARRAY_PUSH(board->rows, entry);
    }
    pair_map_free(&row_of_key);
    if (board->rows.count)
        qsort_r(board->rows.items, board->rows.count, sizeof *board->rows.items, compare_rows, board);
}

static void drop_view(struct board *board)
{
    view_listing_free(&board->listing);
    view_free(board->view);
    board->listing = (struct view_listing){0};
    board->view = NULL;
    board->rows.count = 0;
    board->whole = (struct board_figures){0};
    board->elapsed_ns = board->cpu_ns = 0;
}

void board_arrange(struct board *board)
{
    drop_view(board);
    if (!board->profile)
        return;
    struct view_options options = {.fold = !board->expands};
    board->view = view_create(board->profile, options);
    board->listing = view_listing_create(board->view, true);
    if (board->is_idle && !board->is_cumulative)
        return;
    const struct profile *before = board->is_cumulative ? NULL : board->earlier;
    struct view *earlier = before ? view_create(before, options) : NULL;
    board->elapsed_ns = board->profile->elapsed_ns - (before ? before->elapsed_ns : 0);
    board->cpu_ns = MAX(board->profile->cpu_ns - (before ? before->cpu_ns : 0), 0);
    add_rows(board, earlier);
    view_free(earlier);
}

void board_refresh(struct board *board, struct profile *profile)
{
    drop_view(board);
    board->refreshes++;
    board->is_idle = !profile;
    if (profile) {
        profile_free(board->earlier);
        board->earlier = board->profile;
        board->profile = profile;
    }
    board_arrange(board);
}

void board_free(struct board *board)
{
    drop_view(board);
    free(board->rows.items);
    profile_free(board->profile);
    profile_free(board->earlier);
}
