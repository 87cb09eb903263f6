#include "analyzer/view/listing.h"
#include "analyzer/profile/tree.h"
#include "analyzer/util/pair_map.h"
#include "analyzer/view/stacks.h"

struct tally {
    const struct view *view;
    enum listing_kind kind;
    struct view_listing listing;
    struct pair_map line_by_place, call_by_ends;
};

static uint32_t line_at(struct tally *tally, uint32_t row, const char *file, uint32_t number,
                        uint64_t address)
{
    struct view_listing *listing = &tally->listing;
    number = file ? number : 0;
    uint64_t key = tally->kind != LISTING_BY_LINE ? (uint64_t)row << 32 | number : number;
    address = tally->kind == LISTING_BY_ADDRESS ? address : 0;
    uint32_t index = pair_map_intern(&tally->line_by_place, address ? ~address : (uintptr_t)file, key,
                                     listing->lines.count);
    if (index == listing->lines.count)
        ARRAY_PUSH(listing->lines,
                   (struct listing_line){.file = file, .line = number, .address = address, .row = row});
    const struct view_row *rows = tally->view->rows.items;
    struct listing_line *line = &listing->lines.items[index];
    if (rows[row].own.ns > rows[line->row].own.ns)
        line->row = row;
    return index;
}

static uint32_t call_from(struct tally *tally, uint32_t line, uint32_t callee)
{
    const struct view *view = tally->view;
    struct view_listing *listing = &tally->listing;
    uint32_t index = pair_map_intern(&tally->call_by_ends, line, callee, listing->calls.count);
    if (index == listing->calls.count)
        ARRAY_PUSH(listing->calls, (struct listing_call){.line = line,
                                                         .callee = &view->profile->functions.items[callee],
                                                         .row = view->row_of_function[callee]});
    return index;
}

static void add_times(struct tally *tally, struct stacks stacks)
{
    struct view_listing *listing = &tally->listing;
    AUTO_FREE struct folded *folded = stacks_fold(tally->view, stacks);
    AUTO_FREE uint32_t *parents = xcalloc(stacks.count, 4 * sizeof *parents);
    uint32_t *line = parents + stacks.count, *call = line + stacks.count, *rows = call + stacks.count;
    for (uint32_t i = 1; i < stacks.count; i++) {
        const struct profile_node *node = &stacks.nodes[i];
        uint32_t row = folded[i].row, owner = folded[i].owner, caller = folded[node->parent].owner;
        parents[i] = node->parent;
        line[i] = call[i] = PROFILE_NONE;
        rows[i] = owner == i ? row : PROFILE_NONE;
        if (row == PROFILE_NONE || profile_cost_is_empty(owner ? &folded[i].subtree : &node->self))
            continue;
        if (owner == i)
            line[i] = line_at(tally, row, node->file, node->line, node->address);
        bool is_own_body = caller != node->parent && folded[caller].row == row;
        if (caller && ((owner == i && !is_own_body) || folded[i].entry == i)) {
            call[i] = call_from(tally, line[caller], node->function);
            listing->calls.items[call[i]].through_library |= caller != node->parent;
        }

        uint32_t index = owner ? line[owner] : line_at(tally, row, NULL, 0, 0);
        struct listing_line *charged = &listing->lines.items[index];
        profile_cost_add(&charged->own, &node->self);
        if (!folded[i].entry)
            profile_cost_add(&charged->self, &node->self);
        if (!owner)
            profile_cost_add(&charged->total, &node->self);
    }

    AUTO_FREE bool *opens_line = tree_outermost(parents, line, stacks.count, listing->lines.count);
    AUTO_FREE bool *opens_call = tree_outermost(parents, call, stacks.count, listing->calls.count);
    AUTO_FREE bool *opens_row = tree_outermost(parents, rows, stacks.count, tally->view->rows.count);
    for (size_t i = 1; i < stacks.count; i++) {
        if (opens_row[i] && call[i] != PROFILE_NONE)
            profile_cost_add(&listing->calls.items[call[i]].outermost, &folded[i].subtree);
        if (opens_line[i])
            profile_cost_add(&listing->lines.items[line[i]].total, &folded[i].subtree);
        if (opens_call[i])
            profile_cost_add(&listing->calls.items[call[i]].total, &folded[i].subtree);
    }
}

static void add_counts(struct tally *tally)
{
    const struct view *view = tally->view;
    ARRAY_EACH (arc, view->profile->arcs) {
        uint32_t row = arc->caller == PROFILE_NONE ? PROFILE_NONE : view->row_of_function[arc->caller];
        if (row == PROFILE_NONE)
            continue;
        uint32_t index =
            call_from(tally, line_at(tally, row, arc->file, arc->line, arc->address), arc->callee);
        struct listing_call *call = &tally->listing.calls.items[index];
        call->calls = profile_count_sum(call->calls, arc->calls);
        call->counted = true;
    }
}

// A library's calls back into the user's code have no line of the user's. Where the samples show just one
// line that led to them, that line gets the count.
static void add_callback_counts(struct tally *tally)
{
    const struct view *view = tally->view;
    struct view_listing *listing = &tally->listing;
    struct pair_map first_call = {0};
    AUTO_FREE bool *has_rival = xcalloc(listing->calls.count, sizeof *has_rival);
    for (uint32_t i = 0; i < listing->calls.count; i++) {
        const struct listing_call *call = &listing->calls.items[i];
        uint32_t first = pair_map_intern(&first_call, listing->lines.items[call->line].row, call->row, i);
        has_rival[first] |= first != i;
    }
    ARRAY_EACH (arc, view->arcs) {
        uint32_t index = pair_map_find(&first_call, arc->caller, arc->callee);
        if (!arc->through_library || !arc->counted || index == PAIR_MAP_ABSENT || has_rival[index] ||
            listing->calls.items[index].counted)
            continue;
        listing->calls.items[index].calls = arc->calls;
        listing->calls.items[index].counted = true;
    }
    pair_map_free(&first_call);
}

static int by_place(const void *left, const void *right)
{
    const struct listing_line *a = left, *b = right;
    if (a->file != b->file)
        return a->file && b->file ? strcmp(a->file, b->file) : COMPARE(!a->file, !b->file);
    if (a->line != b->line)
        return COMPARE(a->line, b->line);
    return a->row != b->row ? COMPARE(a->row, b->row) : COMPARE(a->address, b->address);
}

static int by_line_then_cost(const void *left, const void *right)
{
    const struct listing_call *a = left, *b = right;
    if (a->line != b->line)
        return COMPARE(a->line, b->line);
    if (a->total.ns != b->total.ns)
        return COMPARE(b->total.ns, a->total.ns);
    return a->calls != b->calls ? COMPARE(b->calls, a->calls) : COMPARE(a->callee, b->callee);
}

static int by_file_time(const void *left, const void *right)
{
    const struct listing_file *a = left, *b = right;
    return a->amount != b->amount ? COMPARE(b->amount, a->amount) : COMPARE(a->lines.first, b->lines.first);
}

static void order_lines(struct view_listing *listing)
{
    // Until the calls are in order, a line's range holds its old place.
    AUTO_FREE uint32_t *place = xcalloc(listing->lines.count, sizeof *place);
    for (uint32_t i = 0; i < listing->lines.count; i++)
        listing->lines.items[i].calls.first = i;
    ARRAY_SORT(listing->lines, by_place);
    for (uint32_t i = 0; i < listing->lines.count; i++) {
        place[listing->lines.items[i].calls.first] = i;
        listing->lines.items[i].calls.first = 0;
    }
    ARRAY_EACH (call, listing->calls)
        call->line = place[call->line];
    ARRAY_SORT(listing->calls, by_line_then_cost);
    for (uint32_t i = 0; i < listing->calls.count; i++) {
        struct view_range *calls = &listing->lines.items[listing->calls.items[i].line].calls;
        if (!calls->count++)
            calls->first = i;
    }
}

static void list_files(const struct view *view, struct view_listing *listing)
{
    for (uint32_t i = 0; i < listing->lines.count; i++) {
        const struct listing_line *line = &listing->lines.items[i];
        if (!i || line->file != line[-1].file)
            ARRAY_PUSH(listing->files,
                       (struct listing_file){.path = line->file,
                                             .lines.first = i,
                                             .module = view->rows.items[line->row].function->module});
        struct listing_file *file = &listing->files.items[listing->files.count - 1];
        file->lines.count++;
        file->own_ns += line->own.ns;
        file->amount += view_amount(view, &line->own);
    }
    ARRAY_SORT(listing->files, by_file_time);
}

struct view_listing view_listing_create(const struct view *view, enum listing_kind kind)
{
    struct tally tally = {.view = view, .kind = kind};
    struct stacks stacks = stacks_of(view->profile, view_has_stacks(view));
    add_times(&tally, stacks);
    stacks_free(&stacks);
    add_counts(&tally);
    add_callback_counts(&tally);
    pair_map_free(&tally.line_by_place);
    pair_map_free(&tally.call_by_ends);
    order_lines(&tally.listing);
    list_files(view, &tally.listing);
    return tally.listing;
}

void view_listing_free(struct view_listing *listing)
{
    free(listing->files.items);
    free(listing->lines.items);
    free(listing->calls.items);
    *listing = (struct view_listing){0};
}
