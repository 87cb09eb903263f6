#include "analyzer/gprof/measured.h"

#include "analyzer/gprof/graph.h"
#include "analyzer/gprof/symspec.h"
#include "analyzer/profile/tree.h"

#include <math.h>

// A node of the model's tree, in the table's terms. Indexed alike.
struct frame {
    uint32_t function; // GPROF_NONE for a frame that is left out; its time goes to its caller.
    uint32_t site;     // Its line with -l, else its function.
    uint32_t arc;      // That led here, or GPROF_NONE.
    bool counts;       // In the graph, by -n and -N.
    double self;       // The ticks that count in the graph: its own,
    double inside;     // those in its function or cycle from here down,
    double total;      // and all from here down.
};

struct measurer {
    struct gprof_table *table;
    const struct profile *profile;
    const struct gprof_table *classic;
    uint32_t *of_function, *of_classic; // The table's symbols for the model's functions and the classic ones.
    struct frame *frames;
    uint32_t *parents; // The nearest frame above that is not left out, or 0.
    struct pair_map lines;
};

static uint32_t *new_absent_numbers(size_t count)
{
    return memset(xcalloc(count + 1, sizeof(uint32_t)), 0xff, count * sizeof(uint32_t));
}

// Samples differ in weight, so a tick is their mean, to two digits.
static void set_units(struct gprof_table *table, const struct profile *profile)
{
    double ns = 0;
    for (size_t i = 1; i < profile->nodes.count; i++) {
        struct cost cost = costs_at(&profile->costs, METRIC_CPU, i);
        ns += cost.samples > 0 ? cost.amount : 0;
    }
    double tick_ns = profile->samples && ns > 0 ? ns / profile->samples : 1e6;
    double step = pow(10, floor(log10(tick_ns)) - 1);
    table->rate = 1e9 / (round(tick_ns / step) * step);
    strcpy(table->unit, "seconds");
    table->abbreviation = 's';
    table->measured = table->has_times = true;
}

static uint32_t add_symbol(struct gprof_table *table, struct gprof_symbol symbol)
{
    ARRAY_PUSH(table->symbols, symbol);
    return table->symbol_count++;
}

static uint32_t classic_symbol_of(const struct measurer *measurer, const struct profile_function *function)
{
    if (!measurer->classic || function->module != measurer->profile->program || !function->address)
        return GPROF_NONE;
    uint32_t symbol = gprof_symbol_at(measurer->classic, function->address);
    bool starts_there =
        symbol != GPROF_NONE && measurer->classic->symbols.items[symbol].address == function->address;
    return starts_there ? symbol : GPROF_NONE;
}

static bool is_local(const struct measurer *measurer, const struct profile_function *function)
{
    if (!measurer->classic || function->module != measurer->profile->program || !function->address)
        return false;
    const struct symbol *symbol = module_symbol_at(measurer->classic->module, function->address);
    return symbol && !symbol->is_global && !symbol->is_plt;
}

// Makes the function's symbol on first use. With -a a static function has none.
static uint32_t symbol_of_function(struct measurer *measurer, uint32_t number)
{
    if (measurer->of_function[number] != GPROF_NONE)
        return measurer->of_function[number];
    const struct profile_function *function = &measurer->profile->functions.items[number];
    struct gprof_symbol symbol = gprof_symbol_new(function->symbol ?: function->name, function->address);
    symbol.is_function = true;
    symbol.is_static = is_local(measurer, function);
    if (symbol.is_static && measurer->table->options->no_statics)
        return GPROF_NONE;
    gprof_symbol_place(measurer->table, &symbol, function->file, function->line);

    uint32_t added = add_symbol(measurer->table, symbol), classic = classic_symbol_of(measurer, function);
    if (classic != GPROF_NONE)
        measurer->of_classic[classic] = added;
    return measurer->of_function[number] = added;
}

static uint32_t symbol_of_site(struct measurer *measurer, uint32_t function, const char *file, uint32_t line)
{
    struct gprof_table *table = measurer->table;
    if (!table->options->by_line || !file || !line)
        return function;
    const struct gprof_symbol *whole = &table->symbols.items[function];
    struct gprof_symbol symbol = gprof_symbol_new(whole->name, whole->address);
    symbol.is_static = whole->is_static;
    gprof_symbol_place(table, &symbol, file, line);
    if (symbol.source == whole->source && line == whole->line)
        return function;
    uint64_t place = (uint64_t)symbol.source << 32 | line;
    uint32_t site = pair_map_intern(&measurer->lines, function, place, table->symbol_count);
    return site == table->symbol_count ? add_symbol(table, symbol) : site;
}

static void add_frame_symbols(struct measurer *measurer)
{
    const struct profile *profile = measurer->profile;
    for (size_t i = 1; i < profile->nodes.count; i++) {
        const struct profile_node *node = &profile->nodes.items[i];
        struct frame *frame = &measurer->frames[i];
        bool parent_is_kept = measurer->frames[node->parent].function != GPROF_NONE;
        measurer->parents[i] = parent_is_kept ? node->parent : measurer->parents[node->parent];

        // The C library's frames above main or a thread's routine would head every graph, and tell nothing.
        // Nor is a named region a caller.
        bool only_starts_up = measurer->parents[i] == 0 &&
                              costs_amount(&profile->costs, METRIC_CPU, i) == 0 &&
                              (profile->functions.items[node->function].is_library ||
                               profile->functions.items[node->function].kind == PROFILE_REGION);
        frame->function = only_starts_up ? GPROF_NONE : symbol_of_function(measurer, node->function);
        if (frame->function != GPROF_NONE)
            frame->site = symbol_of_site(measurer, frame->function, node->file, node->line);
    }
}

static void add_unused_symbols(struct measurer *measurer)
{
    const struct gprof_table *classic = measurer->classic;
    for (size_t i = 0; i < classic->symbol_count; i++) {
        const struct gprof_symbol *unused = &classic->symbols.items[i];
        if (measurer->of_classic[i] != GPROF_NONE || !unused->is_function || unused->calls ||
            unused->ticks != 0)
            continue;
        struct gprof_symbol symbol = gprof_symbol_new(unused->name, unused->address);
        symbol.is_function = true;
        symbol.is_static = unused->is_static;
        if (unused->source != GPROF_NONE)
            gprof_symbol_place(measurer->table, &symbol, classic->sources.items[unused->source].path,
                               unused->line);
        measurer->of_classic[i] = add_symbol(measurer->table, symbol);
    }
}

// A library function that no stack shows, such as the one that calls main, is not listed as a caller.
static uint32_t caller_of(struct measurer *measurer, const struct profile_arc *arc)
{
    if (arc->caller == PROFILE_NONE)
        return GPROF_NONE;
    if (measurer->profile->functions.items[arc->caller].is_library)
        return measurer->of_function[arc->caller];
    return symbol_of_function(measurer, arc->caller);
}

static void add_symbols(struct measurer *measurer)
{
    add_frame_symbols(measurer);
    ARRAY_EACH (arc, measurer->profile->arcs)
        symbol_of_function(measurer, arc->callee);
    ARRAY_EACH (arc, measurer->profile->arcs) {
        uint32_t caller = caller_of(measurer, arc);
        if (caller != GPROF_NONE)
            symbol_of_site(measurer, caller, arc->file, arc->line);
    }
    if (measurer->classic &&
        (measurer->table->options->show_unused || measurer->table->options->static_calls))
        add_unused_symbols(measurer);
}

static uint32_t add_arc(struct gprof_table *table, uint32_t caller, uint32_t site, uint32_t callee,
                        uint64_t calls)
{
    return gprof_arc_is_chosen(table, site, callee) ? gprof_add_calls(table, caller, site, callee, calls)
                                                    : GPROF_NONE;
}

static void add_counted_arcs(struct measurer *measurer)
{
    struct gprof_table *table = measurer->table;
    ARRAY_EACH (arc, measurer->profile->arcs) {
        uint32_t caller = caller_of(measurer, arc), callee = measurer->of_function[arc->callee];
        if (callee == GPROF_NONE)
            continue;
        if (caller == GPROF_NONE)
            table->symbols.items[callee].calls += arc->calls;
        else
            add_arc(table, caller, symbol_of_site(measurer, caller, arc->file, arc->line), callee,
                    arc->calls);
    }
}

// A frame whose arc is removed starts a stack of its own.
static void add_sampled_arcs(struct measurer *measurer)
{
    for (size_t i = 1; i < measurer->profile->nodes.count; i++) {
        struct frame *frame = &measurer->frames[i];
        const struct frame *parent = &measurer->frames[measurer->parents[i]];
        frame->arc = GPROF_NONE;
        if (frame->function == GPROF_NONE || measurer->parents[i] == 0)
            continue;
        frame->arc = add_arc(measurer->table, parent->function, parent->site, frame->function, 0);
        if (frame->arc == GPROF_NONE)
            measurer->parents[i] = 0;
    }
}

static void add_static_arcs(struct measurer *measurer)
{
    ARRAY_EACH (arc, measurer->classic->arcs) {
        uint32_t caller = measurer->of_classic[arc->caller], callee = measurer->of_classic[arc->callee];
        if (arc->count == 0 && caller != GPROF_NONE && callee != GPROF_NONE)
            add_arc(measurer->table, caller, caller, callee, 0);
    }
}

static void credit_frame(struct measurer *measurer, size_t number)
{
    struct gprof_table *table = measurer->table;
    struct frame *frame = &measurer->frames[number], *parent = &measurer->frames[measurer->parents[number]];
    double ticks = costs_amount(&measurer->profile->costs, METRIC_CPU, number) * table->rate / 1e9;
    if (frame->function == GPROF_NONE) {
        frame = parent;
    } else {
        const struct gprof_symbol *function = &table->symbols.items[frame->function];
        frame->counts = gprof_is_included(function, SCOPE_TIME) ||
                        (parent->counts && !gprof_is_excluded(function, SCOPE_TIME));
    }
    if (frame->counts) {
        frame->self += ticks;
        table->graph_ticks += ticks;
    }
    struct gprof_symbol *site = frame->function == GPROF_NONE ? NULL : &table->symbols.items[frame->site];
    if (site)
        site->ticks += ticks;
    if (!site || gprof_is_chosen(table, site, SCOPE_FLAT))
        table->flat_ticks += ticks;
}

// A stack enters a function or a cycle at most once, since leaving and coming back would make a larger cycle.
static void total_frame(struct measurer *measurer, size_t number)
{
    struct gprof_table *table = measurer->table;
    struct frame *frame = &measurer->frames[number], *parent = &measurer->frames[measurer->parents[number]];
    frame->inside += frame->self;
    frame->total += frame->self;
    parent->total += frame->total;
    table->symbols.items[frame->function].shown_self += frame->self;

    struct gprof_arc *arc = frame->arc == GPROF_NONE ? NULL : &table->arcs.items[frame->arc];
    if (arc && gprof_is_inner(table, arc)) {
        parent->inside += frame->inside;
        return;
    }
    double outside = MAX(frame->total - frame->inside, 0);
    if (arc) {
        arc->shown_self += frame->inside;
        arc->shown_child += outside;
    }
    struct gprof_symbol *whole = gprof_whole(table, frame->function);
    if (!whole->name) {
        whole->shown_self += frame->inside;
        whole->shown_child += outside;
    }
}

static void total_functions(struct measurer *measurer)
{
    struct gprof_table *table = measurer->table;
    size_t count = measurer->profile->nodes.count;
    AUTO_FREE uint32_t *functions = xcalloc(count, sizeof *functions);
    for (size_t i = 0; i < count; i++)
        functions[i] = measurer->frames[i].function;
    AUTO_FREE bool *is_outermost = tree_outermost(measurer->parents, functions, count, table->symbol_count);
    for (size_t i = 1; i < count; i++)
        if (functions[i] != GPROF_NONE && is_outermost[i])
            table->symbols.items[functions[i]].shown_child += measurer->frames[i].total;

    GPROF_EACH_SYMBOL (symbol, table) {
        double total = symbol->shown_child;
        symbol->shown_child = MAX(total - symbol->shown_self, 0);
        symbol->child_ticks = MAX(total - symbol->ticks, 0);
    }
    // Nothing depends here on whether a cycle has a caller.
    for (size_t i = table->symbol_count; i < table->symbols.count; i++)
        table->symbols.items[i].shown |= !gprof_has_includes(table, SCOPE_GRAPH);
}

void gprof_measure(struct gprof_table *table, const struct profile *profile,
                   const struct gprof_table *classic)
{
    size_t count = profile->nodes.count;
    AUTO_FREE uint32_t *of_function = new_absent_numbers(profile->functions.count);
    AUTO_FREE uint32_t *of_classic = new_absent_numbers(classic ? classic->symbol_count : 0);
    AUTO_FREE struct frame *frames = xcalloc(count, sizeof *frames);
    AUTO_FREE uint32_t *parents = xcalloc(count, sizeof *parents);
    struct measurer measurer = {.table = table,
                                .profile = profile,
                                .classic = classic,
                                .of_function = of_function,
                                .of_classic = of_classic,
                                .frames = frames,
                                .parents = parents};
    frames[0].function = GPROF_NONE;

    set_units(table, profile);
    add_symbols(&measurer);
    gprof_match_symspecs(table, 1 << SCOPE_FLAT | 1 << SCOPE_GRAPH | 1 << SCOPE_TIME | 1 << SCOPE_ARCS);
    add_counted_arcs(&measurer);
    add_sampled_arcs(&measurer);
    if (classic && table->options->static_calls)
        add_static_arcs(&measurer);
    pair_map_free(&measurer.lines);
    gprof_link_graph(table);

    frames[0].counts = !gprof_has_includes(table, SCOPE_TIME);
    for (size_t i = 1; i < count; i++)
        credit_frame(&measurer, i);
    for (size_t i = count; i-- > 1;)
        if (frames[i].function != GPROF_NONE)
            total_frame(&measurer, i);
    total_functions(&measurer);
}

void gprof_count_lines(struct gprof_table *table, const struct profile *profile)
{
    struct pair_map numbers = {0}, files = {0};
    AUTO_FREE uint64_t *sums = xcalloc(profile->lines.count + 1, sizeof *sums);
    ARRAY_EACH (line, profile->lines) {
        uint32_t number = pair_map_intern(&numbers, (uintptr_t)line->file, line->line, numbers.count);
        sums[number] = profile_count_sum(sums[number], line->executions);
        pair_map_intern(&files, (uintptr_t)line->file, 0, 0);
    }
    GPROF_EACH_SYMBOL (symbol, table) {
        if (symbol->source == GPROF_NONE)
            continue;
        struct gprof_source *source = &table->sources.items[symbol->source];
        uintptr_t file = (uintptr_t)profile_text(profile, source->path);
        uint32_t number = pair_map_find(&numbers, file, symbol->line);
        source->is_counted = pair_map_find(&files, file, 0) != PAIR_MAP_ABSENT;
        symbol->executions = number == PAIR_MAP_ABSENT ? 0 : sums[number];
    }
    pair_map_free(&numbers);
    pair_map_free(&files);
}
