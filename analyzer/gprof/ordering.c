// -r and -R: orders for the linker, which chain together the functions or files that call each other most.
#include "analyzer/gprof/graph.h"
#include "analyzer/gprof/print.h"

enum { USED_FUNCTIONS_PER_HUB = 80, POINTS_THAT_END_THE_HUBS = 5 };
#define HUB_SHARE_OF_CALLS 0.90
#define COMMON_SHARE_OF_CALLS 0.99

struct arc_list {
    ARRAY(const struct gprof_arc *) arcs;
};

// Chains grow only at their ends, so a place in one is a number that never changes.
struct chain {
    uint32_t front, back;
};

struct item {
    struct chain *chain;    // NULL if it is in none.
    struct chain own_chain; // Storage for the chain that began with it.
    int64_t place;
    uint32_t next;
    uint32_t points;
    bool is_placed;
};

struct orderer {
    struct gprof_table *table;
    FILE *out;
    struct item *items; // By symbol.
    bool *arc_is_done;
};

static void print_name(const struct orderer *orderer, const char *name)
{
    fprintf(orderer->out, "%s\n", gprof_printable(orderer->table, name));
}

static void place(const struct orderer *orderer, uint32_t symbol)
{
    orderer->items[symbol].is_placed = true;
    print_name(orderer, orderer->table->symbols.items[symbol].name);
}

static bool *done_flag(const struct orderer *orderer, const struct gprof_arc *arc)
{
    return &orderer->arc_is_done[arc - orderer->table->arcs.items];
}

static bool has_placed_end(const struct orderer *orderer, const struct gprof_arc *arc)
{
    return orderer->items[arc->caller].is_placed || orderer->items[arc->callee].is_placed;
}

// Puts `joiner` at the end of `anchor`'s chain that is nearer to `anchor`.
static void join(struct item *items, uint32_t joiner, uint32_t anchor, bool front_on_tie)
{
    if (!items[anchor].chain) {
        items[anchor].own_chain = (struct chain){anchor, anchor};
        items[anchor].chain = &items[anchor].own_chain;
    }
    struct chain *chain = items[joiner].chain = items[anchor].chain;
    struct item *front = &items[chain->front], *back = &items[chain->back];
    int64_t to_front = items[anchor].place - front->place, to_back = back->place - items[anchor].place;
    if (to_front < to_back || (to_front == to_back && front_on_tie)) {
        items[joiner].place = front->place - 1;
        items[joiner].next = chain->front;
        chain->front = joiner;
    } else {
        items[joiner].place = back->place + 1;
        back->next = joiner;
        chain->back = joiner;
    }
}

static double total_calls(const struct arc_list *list)
{
    uint64_t total = 0;
    ARRAY_EACH (arc, list->arcs)
        total += (*arc)->count;
    return total;
}

// Given `deferred`, it passes over the rarest arcs, and lists there all that it did not use.
static void build_chains(const struct orderer *orderer, const struct arc_list *list,
                         struct arc_list *deferred)
{
    struct item *items = orderer->items;
    double total = total_calls(list);
    uint64_t running = 0;
    ARRAY_EACH (entry, list->arcs) {
        const struct gprof_arc *arc = *entry;
        running += arc->count;
        if (*done_flag(orderer, arc))
            continue;
        bool is_rare = deferred && total > 0 && running / total > COMMON_SHARE_OF_CALLS;
        if (is_rare || has_placed_end(orderer, arc) ||
            (items[arc->caller].chain && items[arc->callee].chain)) {
            if (deferred)
                ARRAY_PUSH(deferred->arcs, arc);
            continue;
        }
        *done_flag(orderer, arc) = true;
        if (!items[arc->caller].chain)
            join(items, arc->caller, arc->callee, true);
        else
            join(items, arc->callee, arc->caller, false);
    }
}

static void order_arcs(const struct orderer *orderer, const struct arc_list *list, struct arc_list *deferred)
{
    build_chains(orderer, list, deferred);
    ARRAY_EACH (arc, list->arcs) {
        const struct chain *chain = orderer->items[(*arc)->caller].chain;
        if (!chain || has_placed_end(orderer, *arc))
            continue;
        for (uint32_t symbol = chain->front; symbol != chain->back; symbol = orderer->items[symbol].next)
            place(orderer, symbol);
        place(orderer, chain->back);
    }
    ARRAY_EACH (arc, list->arcs)
        if (!deferred && !has_placed_end(orderer, *arc))
            place(orderer, (*arc)->caller);
}

static struct arc_list arcs_between_functions(const struct gprof_table *table)
{
    struct arc_list list = {0};
    ARRAY_EACH (arc, table->arcs)
        if (arc->caller != arc->callee)
            ARRAY_PUSH(list.arcs, arc);
    return list;
}

static int compare_counts(const void *left, const void *right)
{
    const struct gprof_arc *a = *(void *const *)left, *b = *(void *const *)right;
    return COMPARE(b->count, a->count);
}

static void sort_by_count(struct arc_list *list)
{
    ARRAY_SORT(list->arcs, compare_counts);
}

static int compare_points(const void *left, const void *right)
{
    const struct item *a = *(void *const *)left, *b = *(void *const *)right;
    return COMPARE(b->points, a->points) ?: COMPARE(a, b);
}

// Hubs are called often from many places, so no one caller should have them for a neighbour.
static struct item **find_hubs(const struct orderer *orderer, const struct arc_list *by_count, size_t *count)
{
    double total = total_calls(by_count);
    uint64_t running = 0;
    ARRAY_EACH (arc, by_count->arcs) {
        running += (*arc)->count;
        if (total > 0 && running / total > HUB_SHARE_OF_CALLS)
            break;
        orderer->items[(*arc)->callee].points++;
    }
    struct item **used = xcalloc(orderer->table->symbol_count + 1, sizeof *used);
    size_t used_count = 0;
    for (size_t i = 0; i < orderer->table->symbol_count; i++)
        if (orderer->table->symbols.items[i].calls)
            used[used_count++] = &orderer->items[i];
    qsort(used, used_count, sizeof *used, compare_points);
    *count = 0;
    while (*count < used_count / USED_FUNCTIONS_PER_HUB && used[*count]->points != POINTS_THAT_END_THE_HUBS)
        ++*count;
    return used;
}

static void take_arc(const struct orderer *orderer, struct arc_list *list, const struct gprof_arc *arc)
{
    *done_flag(orderer, arc) = true;
    if (arc->caller != arc->callee)
        ARRAY_PUSH(list->arcs, arc);
}

static void order_hubs(const struct orderer *orderer, const struct arc_list *by_count)
{
    struct item *items = orderer->items;
    size_t hub_count;
    AUTO_FREE struct item **hubs = find_hubs(orderer, by_count, &hub_count);
    struct arc_list touching = {0}, hot = {0};
    for (size_t i = 0; i < hub_count; i++) {
        hubs[i]->is_placed = true;
        GPROF_EACH_ARC (arc, orderer->table, outgoing, hubs[i] - items)
            take_arc(orderer, &touching, arc);
        GPROF_EACH_ARC (arc, orderer->table, incoming, hubs[i] - items)
            take_arc(orderer, &touching, arc);
    }
    ARRAY_EACH (arc, touching.arcs) {
        if (items[(*arc)->caller].is_placed && items[(*arc)->callee].is_placed) {
            items[(*arc)->caller].is_placed = items[(*arc)->callee].is_placed = false;
            ARRAY_PUSH(hot.arcs, *arc);
        }
    }
    // gprof never prints the last hub.
    for (size_t i = 0; i + orderer->table->options->strict < hub_count; i++)
        if (hubs[i]->is_placed)
            place(orderer, hubs[i] - items);
    sort_by_count(&hot);
    order_arcs(orderer, &hot, NULL);
    free(touching.arcs.items);
    free(hot.arcs.items);
}

static struct orderer orderer_new(struct gprof_printer *printer, struct gprof_table *table)
{
    return (struct orderer){table, printer->out, xcalloc(table->symbol_count + 1, sizeof(struct item)),
                            xcalloc(table->arcs.count + 1, sizeof(bool))};
}

static void orderer_free(struct orderer *orderer)
{
    free(orderer->items);
    free(orderer->arc_is_done);
}

void gprof_print_function_order(struct gprof_printer *printer, struct gprof_table *table)
{
    struct orderer orderer = orderer_new(printer, table);
    const struct gprof_symbol *symbols = table->symbols.items;
    for (size_t i = 0; i < table->symbol_count; i++)
        orderer.items[i].is_placed = symbols[i].calls == 0;

    struct arc_list by_count = arcs_between_functions(table), deferred = {0};
    sort_by_count(&by_count);
    order_hubs(&orderer, &by_count);
    order_arcs(&orderer, &by_count, &deferred);
    order_arcs(&orderer, &deferred, NULL);
    for (size_t i = 0; i < table->symbol_count; i++)
        if (symbols[i].calls && !orderer.items[i].is_placed)
            place(&orderer, i);
    for (size_t i = 0; i < table->symbol_count; i++)
        if (!symbols[i].calls)
            place(&orderer, i);
    free(by_count.arcs.items);
    free(deferred.arcs.items);
    orderer_free(&orderer);
}

static int compare_strings(const void *left, const void *right)
{
    return strcmp(*(char *const *)left, *(char *const *)right);
}

static void print_files_without_symbols(const struct orderer *orderer)
{
    const struct gprof_table *table = orderer->table;
    AUTO_FREE const char **listed = xcalloc(table->symbol_count + 1, sizeof *listed);
    AUTO_FREE const char **files = xcalloc(table->map.mappings.count + 1, sizeof *files);
    size_t listed_count = 0, file_count = 0;
    GPROF_EACH_SYMBOL (symbol, table)
        if (symbol->is_file)
            listed[listed_count++] = symbol->name;
    ARRAY_EACH (mapping, table->map.mappings)
        files[file_count++] = mapping->file;
    qsort(listed, listed_count, sizeof *listed, compare_strings);
    qsort(files, file_count, sizeof *files, compare_strings);
    for (size_t i = 0; i < file_count; i++)
        if ((i == 0 || strcmp(files[i - 1], files[i])) &&
            !bsearch(&files[i], listed, listed_count, sizeof *listed, compare_strings))
            print_name(orderer, files[i]);
}

void gprof_print_file_order(struct gprof_printer *printer, struct gprof_table *table)
{
    struct orderer orderer = orderer_new(printer, table);
    const struct gprof_symbol *symbols = table->symbols.items;
    struct arc_list arcs = arcs_between_functions(table), deferred = {0};
    ARRAY_EACH (arc, arcs.arcs)
        *done_flag(&orderer, *arc) = !symbols[(*arc)->caller].is_file || !symbols[(*arc)->callee].is_file;
    order_arcs(&orderer, &arcs, &deferred);
    for (size_t i = 0; i < table->symbol_count; i++)
        if (symbols[i].is_file && !orderer.items[i].is_placed)
            place(&orderer, i);
    print_files_without_symbols(&orderer);
    free(arcs.arcs.items);
    free(deferred.arcs.items);
    orderer_free(&orderer);
}
