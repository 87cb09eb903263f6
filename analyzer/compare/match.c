// An edit moves lines, renames files and changes signatures. So functions are paired by everything known of
// them first, then by less and less, down to the name alone; and only where the pair is unambiguous.
#include "analyzer/compare/match.h"

enum { BY_NAME, BY_SYMBOL, BY_FILE, BY_LINE, BY_MODULE };

struct entry {
    struct match match;
    uint32_t index;
    int detail;
    bool is_known; // In the list; else a row of the view.
};

static int compare_texts(const char *a, const char *b)
{
    return strcmp(a ? a : "", b ? b : "");
}

static int compare_entries(const void *left, const void *right)
{
    int detail = ((const struct entry *)left)->detail;
    const struct match *first = &((const struct entry *)left)->match,
                       *second = &((const struct entry *)right)->match;
    const struct profile_function *a = first->function, *b = second->function;
    int order = strcmp(a->name, b->name);
    if (!order && detail >= BY_SYMBOL)
        order = compare_texts(a->symbol, b->symbol);
    if (!order && detail >= BY_FILE)
        order = compare_texts(a->file ? lbasename(a->file) : NULL, b->file ? lbasename(b->file) : NULL);
    if (!order && detail >= BY_LINE)
        order = COMPARE(a->line, b->line);
    return order || detail < BY_MODULE ? order : compare_texts(first->library, second->library);
}

// Returns how many entries are left unpaired; they move to the front.
static size_t pair_up(struct entry *entries, size_t count, int detail, uint32_t *found)
{
    for (size_t i = 0; i < count; i++)
        entries[i].detail = detail;
    qsort(entries, count, sizeof *entries, compare_entries);
    size_t left = 0;
    for (size_t i = 0, end = 0; i < count; i = end) {
        while (end < count && compare_entries(&entries[i], &entries[end]) == 0)
            end++;
        if (end == i + 2 && entries[i].is_known != entries[i + 1].is_known) {
            found[entries[i + entries[i].is_known].index] = entries[i + !entries[i].is_known].index;
        } else {
            memmove(entries + left, entries + i, (end - i) * sizeof *entries);
            left += end - i;
        }
    }
    return left;
}

// Static namesakes in a profile without source lines differ only in their addresses, which keep their order.
static int by_address(const void *left, const void *right)
{
    const struct entry *a = left, *b = right;
    int order = compare_entries(a, b);
    if (order || a->is_known != b->is_known)
        return order ? order : COMPARE(a->is_known, b->is_known);
    return COMPARE(a->match.function->address, b->match.function->address);
}

static void pair_in_order(struct entry *entries, size_t count, uint32_t *found)
{
    qsort(entries, count, sizeof *entries, by_address);
    for (size_t i = 0, end = 0; i < count; i = end) {
        size_t rows = 0;
        for (; end < count && compare_entries(&entries[i], &entries[end]) == 0; end++)
            rows += !entries[end].is_known;
        for (size_t row = i; 2 * rows == end - i && row < i + rows; row++)
            found[entries[row].index] = entries[row + rows].index;
    }
}

static struct match match_of(const struct view *view, uint32_t row)
{
    const struct profile_function *function = view->rows.items[row].function;
    const struct profile_module *module =
        function->module == PROFILE_NONE ? NULL : &view->profile->modules.items[function->module];
    return (struct match){function, module && !module->is_executable ? lbasename(module->path) : NULL};
}

uint32_t *match_view(match_list *known, const struct view *view)
{
    uint32_t *found = xcalloc(view->rows.count, sizeof *found);
    AUTO_FREE struct entry *entries = xcalloc(known->count + view->rows.count, sizeof *entries);
    size_t count = 0;
    for (uint32_t i = 0; i < known->count; i++)
        entries[count++] = (struct entry){.match = known->items[i], .index = i, .is_known = true};
    for (uint32_t i = 0; i < view->rows.count; i++) {
        found[i] = PROFILE_NONE;
        entries[count++] = (struct entry){.match = match_of(view, i), .index = i};
    }
    for (int detail = BY_MODULE; detail >= BY_NAME; detail--)
        count = pair_up(entries, count, detail, found);
    pair_in_order(entries, count, found);

    for (uint32_t i = 0; i < view->rows.count; i++)
        if (found[i] == PROFILE_NONE && view->rows.items[i].function->kind != PROFILE_UNSAMPLED) {
            found[i] = known->count;
            ARRAY_PUSH(*known, match_of(view, i));
        }
    return found;
}
