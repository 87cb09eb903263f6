#include "analyzer/gprof/symspec.h"

#include "analyzer/symbols/names.h"
#include "analyzer/util/text.h"

#include <ctype.h>

// One side of a symspec. A part that is NULL or 0 matches anything.
struct pattern {
    const char *file, *name;
    uint32_t line;
    const char *source_name; // The whole text, if it may be a name such as Grid::step.
    uint32_t only_source;    // gprof considers just one of the files that share a base name.
};

static struct pattern parse_pattern(const struct gprof_table *table, char *text)
{
    struct pattern pattern = {.only_source = GPROF_NONE};
    char *colon = strrchr(text, ':'), *rest = text;
    if (colon && colon > text && colon[-1] == ':' && !table->options->strict) {
        pattern.source_name = text;
        return pattern;
    }
    if (colon) {
        *colon = '\0';
        pattern.file = *text ? text : NULL;
        rest = colon + 1;
    } else if (strchr(text, '.')) {
        pattern.file = text;
        rest += strlen(text);
    }
    if (isdigit((unsigned char)*rest))
        pattern.line = strtoul(rest, NULL, 10);
    else if (*rest)
        pattern.name = rest;

    for (size_t i = 0; pattern.file && table->options->strict && i < table->sources.count; i++)
        if (strcmp(table->sources.items[i].base_name, pattern.file) == 0)
            pattern.only_source = i;
    return pattern;
}

static bool matches_file(const struct gprof_table *table, const struct pattern *pattern, uint32_t source)
{
    if (source == GPROF_NONE)
        return false;
    if (table->options->strict)
        return source == pattern->only_source;
    return strcmp(table->sources.items[source].base_name, pattern->file) == 0;
}

static bool matches(const struct gprof_table *table, const struct pattern *pattern,
                    const struct gprof_symbol *symbol)
{
    const char *name = gprof_unprefixed(table, symbol->name);
    if (pattern->source_name) {
        AUTO_FREE char *source_name = name_short(name, NAME_C);
        return strcmp(source_name, pattern->source_name) == 0;
    }
    return (!pattern->file || matches_file(table, pattern, symbol->source)) &&
           (!pattern->line || pattern->line == symbol->line) &&
           (!pattern->name || !strcmp(pattern->name, name));
}

// Neighbours that match, and with -l the lines of a function that ends such a run.
struct run {
    uint32_t first, last;
    uint32_t order;
};

struct runs {
    ARRAY(struct run) list;
};

static uint32_t last_symbol_within(const struct gprof_table *table, uint32_t symbol)
{
    uint32_t last = symbol;
    while (!table->measured && last + 1 < table->symbol_count &&
           table->symbols.items[last + 1].address <= table->symbols.items[symbol].last_address)
        last++;
    return last;
}

// Returns whether anything matched.
static bool add_runs(const struct gprof_table *table, const char *text, size_t size, struct runs *runs)
{
    AUTO_FREE char *copy = xstrndup(text, size);
    struct pattern pattern = parse_pattern(table, copy);
    size_t count_before = runs->list.count;
    for (uint32_t i = 0; i < table->symbol_count; i++) {
        if (!matches(table, &pattern, &table->symbols.items[i]))
            continue;
        uint32_t first = i;
        while (i + 1 < table->symbol_count && matches(table, &pattern, &table->symbols.items[i + 1]))
            i++;
        ARRAY_PUSH(runs->list, (struct run){first, last_symbol_within(table, i), runs->list.count});
    }
    return runs->list.count > count_before;
}

static int compare_runs(const void *left, const void *right)
{
    const struct run *a = left, *b = right;
    return COMPARE(a->first, b->first) ?: COMPARE(b->order, a->order);
}

// Returns a flag for each symbol, and frees the runs. Where runs overlap, gprof forgets the rest of one as
// soon as another starts, and of those that start together it keeps the last one given.
static bool *cover(const struct gprof_table *table, struct runs *runs, bool forgets)
{
    bool *covered = xcalloc(table->symbol_count + 1, sizeof *covered);
    ARRAY_SORT(runs->list, compare_runs);
    size_t next = 0, end = 0;
    for (size_t symbol = 0; symbol < table->symbol_count; symbol++) {
        for (size_t first = next; next < runs->list.count && runs->list.items[next].first == symbol; next++) {
            size_t run_end = runs->list.items[next].last + 1;
            if (!forgets)
                end = MAX(end, run_end);
            else if (next == first)
                end = run_end;
        }
        covered[symbol] = symbol < end;
    }
    free(runs->list.items);
    return covered;
}

static bool starts_run(const bool *covered, size_t symbol)
{
    return covered[symbol] && (symbol == 0 || !covered[symbol - 1]);
}

// Of -k f/g and -k f/h, gprof obeys only the second.
static void displace_earlier_callers(const struct gprof_table *table, const struct gprof_arc_rule *rule)
{
    ARRAY_EACH (earlier, table->arc_rules)
        for (size_t i = 0; earlier->exclude == rule->exclude && i < table->symbol_count; i++)
            if (starts_run(earlier->callers, i) && starts_run(rule->callers, i))
                for (size_t j = i; earlier->callers[j]; j++)
                    earlier->callers[j] = false;
}

static bool add_arc_rule(struct gprof_table *table, const struct gprof_symspec *spec)
{
    size_t size = strcspn(spec->text, "/");
    const char *callee = spec->text + size + 1;
    struct runs callers = {0}, callees = {0};
    bool has_callers = add_runs(table, spec->text, size, &callers);
    bool has_callees = spec->text[size] && add_runs(table, callee, strlen(callee), &callees);
    if (has_callers && !spec->exclude)
        table->has_includes |= 1U << SCOPE_ARCS;
    struct gprof_arc_rule rule = {spec->exclude, cover(table, &callers, false),
                                  cover(table, &callees, false)};
    if (table->options->strict) {
        displace_earlier_callers(table, &rule);
        for (size_t i = 0; i < table->symbol_count;
             i++) // With -l, gprof wants all of a callee's lines to match.
            for (size_t j = rule.callees[i] ? last_symbol_within(table, i) : i; j > i; j--)
                rule.callees[i] &= rule.callees[j];
    }
    ARRAY_PUSH(table->arc_rules, rule);
    return has_callers && has_callees;
}

static void exclude_the_profiler(const struct gprof_table *table, struct runs *excluded)
{
    static const char *const names[] = {"_gprof_mcount",     "mcount",    "_mcount", "__mcount",
                                        "__mcount_internal", "__mcleanup"};
    // Most programs hold none of them, which one pass over the symbols shows.
    bool is_linked_in = false;
    GPROF_EACH_SYMBOL (symbol, table)
        is_linked_in |= strstr(symbol->name, "mcount") || strstr(symbol->name, "mcleanup");
    for (size_t i = 0; is_linked_in && i < ARRAY_SIZE(names); i++) {
        if (!add_runs(table, names[i], strlen(names[i]), &excluded[SCOPE_FLAT]))
            continue;
        add_runs(table, names[i], strlen(names[i]), &excluded[SCOPE_GRAPH]);
        add_runs(table, names[i], strlen(names[i]), &excluded[SCOPE_TIME]);
    }
}

static void mark_symbols(struct gprof_table *table, struct runs *runs, enum gprof_scope scope, bool exclude)
{
    if (runs->list.count == 0)
        return;
    if (!exclude)
        table->has_includes |= 1U << scope;
    AUTO_FREE bool *covered = cover(table, runs, table->options->strict);
    for (size_t i = 0; i < table->symbol_count; i++)
        *(exclude ? &table->symbols.items[i].excluded : &table->symbols.items[i].included) |= covered[i]
                                                                                              << scope;
}

void gprof_match_symspecs(struct gprof_table *table, unsigned checked_scopes)
{
    struct runs included[SCOPE_COUNT] = {0}, excluded[SCOPE_COUNT] = {0};
    const char *last_warned = NULL;
    ARRAY_EACH (spec, table->options->symspecs) {
        struct runs *runs = &(spec->exclude ? excluded : included)[spec->scope];
        bool found = spec->scope == SCOPE_ARCS ? add_arc_rule(table, spec)
                                               : add_runs(table, spec->text, strcspn(spec->text, "/"), runs);
        if (found || !(checked_scopes & 1U << spec->scope) || spec->text == last_warned)
            continue;
        text_warn("'%s' matches nothing; write %s", spec->text,
                  spec->scope == SCOPE_ARCS ? "CALLER/CALLEE"
                                            : "FUNCTION, FILE.c, FILE:FUNCTION or FILE:LINE");
        last_warned = spec->text;
    }
    exclude_the_profiler(table, excluded);
    for (enum gprof_scope scope = 0; scope < SCOPE_COUNT; scope++) {
        mark_symbols(table, &included[scope], scope, false);
        mark_symbols(table, &excluded[scope], scope, true);
    }
}

bool gprof_arc_is_chosen(const struct gprof_table *table, uint32_t caller, uint32_t callee)
{
    bool included = false, excluded = false;
    ARRAY_EACH (rule, table->arc_rules)
        *(rule->exclude ? &excluded : &included) |= rule->callers[caller] && rule->callees[callee];
    return gprof_has_includes(table, SCOPE_ARCS) ? included : !excluded;
}
