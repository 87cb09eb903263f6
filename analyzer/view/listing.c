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
        ARRAY_PUSH(
            listing->lines,
            (struct listing_line){.id = index, .file = file, .line = number, .address = address, .row = row});
    const struct view_row *rows = tally->view->rows.items;
    struct listing_line *line = &listing->lines.items[index];
    if (rows[row].own.amount > rows[line->row].own.amount)
        line->row = row;
    return index;
}

static uint32_t call_from(struct tally *tally, uint32_t line, uint32_t callee)
{
    const struct view *view = tally->view;
    struct view_listing *listing = &tally->listing;
    uint32_t index = pair_map_intern(&tally->call_by_ends, line, callee, listing->calls.count);
    if (index == listing->calls.count)
        ARRAY_PUSH(listing->calls, (struct listing_call){.id = index,
                                                         .line = line,
                                                         .callee = &view->profile->functions.items[callee],
                                                         .row = view->row_of_function[callee]});
    return index;
}

// For each node, where it stands in the listing.
struct places {
    uint32_t *line, *call, *row; // Those that it opens, if it is not folded.
    uint32_t *self, *own;        // The line that has its cost, without and with folded code.
};

static void place_node(struct tally *tally, const struct stacks *stacks, uint32_t i, struct places *places)
{
    const struct profile_node *node = &stacks->nodes[i];
    struct folded folded = stacks->folded[i];
    uint32_t row = tally->view->row_of_function[folded.id];
    if (row == PROFILE_NONE || !costs_any(folded.owner ? &stacks->subtrees : &stacks->self, i))
        return;
    if (folded.owner == i) {
        places->row[i] = row;
        places->line[i] = line_at(tally, row, node->file, node->line, node->address);
    }
    if (folded.caller && ((folded.owner == i && !folded.is_own_body) || folded.entry == i)) {
        places->call[i] = call_from(tally, places->line[folded.caller], node->function);
        tally->listing.calls.items[places->call[i]].through_library |= folded.caller != node->parent;
    }
    places->own[i] = folded.owner ? places->line[folded.owner] : line_at(tally, row, NULL, 0, 0);
    places->self[i] = folded.entry ? PROFILE_NONE : places->own[i];
}

static void add_costs(struct tally *tally, const struct stacks *stacks)
{
    size_t count = stacks->count;
    AUTO_FREE uint32_t *keys = absent_indexes(5 * count);
    struct places places = {keys, keys + count, keys + 2 * count, keys + 3 * count, keys + 4 * count};
    for (uint32_t i = 1; i < count; i++)
        place_node(tally, stacks, i, &places);

    struct listing_costs *costs = &tally->listing.costs;
    costs->self = costs_by_key(&stacks->self, places.self, count);
    costs->own = costs_by_key(&stacks->self, places.own, count);
    costs->total = stacks_totals(stacks, places.line, tally->listing.lines.count);
    costs->calls = stacks_totals(stacks, places.call, tally->listing.calls.count);
    AUTO_FREE bool *opens_row = tree_outermost(stacks->parents, places.row, count, tally->view->rows.count);
    for (uint32_t i = 1; i < count; i++) {
        if (!stacks->folded[i].owner && places.own[i] != PROFILE_NONE)
            costs_add_share(&costs->total, places.own[i], &stacks->self, i, 1);
        if (opens_row[i] && places.call[i] != PROFILE_NONE)
            costs_add_share(&costs->outermost_calls, places.call[i], &stacks->subtrees, i, 1);
    }
    uint32_t metric = tally->view->metric->index;
    ARRAY_EACH (line, tally->listing.lines) {
        line->self = costs_at(&costs->self, metric, line->id);
        line->own = costs_at(&costs->own, metric, line->id);
        line->total = costs_at(&costs->total, metric, line->id);
    }
    ARRAY_EACH (call, tally->listing.calls)
        call->total = costs_at(&costs->calls, metric, call->id);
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
    if (a->total.amount != b->total.amount)
        return COMPARE(b->total.amount, a->total.amount);
    return a->calls != b->calls ? COMPARE(b->calls, a->calls) : COMPARE(a->callee, b->callee);
}

static int by_file_cost(const void *left, const void *right)
{
    const struct listing_file *a = left, *b = right;
    return COMPARE(b->own, a->own) ?: COMPARE(a->lines.first, b->lines.first);
}

static void order_lines(struct view_listing *listing)
{
    AUTO_FREE uint32_t *place = xcalloc(listing->lines.count, sizeof *place); // By id.
    ARRAY_SORT(listing->lines, by_place);
    for (uint32_t i = 0; i < listing->lines.count; i++)
        place[listing->lines.items[i].id] = i;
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
        file->own += line->own.amount;
    }
    ARRAY_SORT(listing->files, by_file_cost);
}

struct view_listing view_listing_create(const struct view *view, enum listing_kind kind)
{
    struct tally tally = {.view = view, .kind = kind};
    struct stacks stacks = stacks_create(view);
    add_costs(&tally, &stacks);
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
    costs_free(&listing->costs.self);
    costs_free(&listing->costs.own);
    costs_free(&listing->costs.total);
    costs_free(&listing->costs.calls);
    costs_free(&listing->costs.outermost_calls);
    *listing = (struct view_listing){0};
}
