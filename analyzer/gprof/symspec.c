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
        AUTO_FREE char *source_name = name_short(name, false);
        return strcmp(source_name, pattern->source_name) == 0;
    }
    return (!pattern->file || matches_file(table, pattern, symbol->source)) &&
           (!pattern->line || pattern->line == symbol->line) &&
           (!pattern->name || !strcmp(pattern->name, name));
}

// Returns a flag for each symbol.
static bool *find_matches(const struct gprof_table *table, const char *text, size_t size, bool *found)
{
    AUTO_FREE char *copy = xstrndup(text, size);
    struct pattern pattern = parse_pattern(table, copy);
    bool *matched = xcalloc(table->symbol_count + 1, sizeof *matched);
    *found = false;
    for (size_t i = 0; i < table->symbol_count; i++)
        *found |= matched[i] = matches(table, &pattern, &table->symbols.items[i]);
    return matched;
}

// Returns whether anything matched.
static bool apply_symspec(struct gprof_table *table, const struct gprof_symspec *spec)
{
    size_t size = strcspn(spec->text, "/");
    bool found;
    bool *matched = find_matches(table, spec->text, size, &found);
    if (found && !spec->exclude)
        table->has_includes |= 1U << spec->scope;

    if (spec->scope == SCOPE_ARCS && spec->text[size]) {
        const char *callee = spec->text + size + 1;
        bool callee_found;
        bool *callees = find_matches(table, callee, strlen(callee), &callee_found);
        ARRAY_PUSH(table->arc_rules, (struct gprof_arc_rule){spec->exclude, matched, callees});
        return found && callee_found;
    }
    for (size_t i = 0; i < table->symbol_count; i++) {
        struct gprof_symbol *symbol = &table->symbols.items[i];
        *(spec->exclude ? &symbol->excluded : &symbol->included) |= matched[i] << spec->scope;
    }
    free(matched);
    return found && spec->scope != SCOPE_ARCS;
}

static void exclude_the_profiler(struct gprof_table *table)
{
    static const char *const names[] = {"_gprof_mcount",     "mcount",    "_mcount", "__mcount",
                                        "__mcount_internal", "__mcleanup"};
    GPROF_EACH_SYMBOL(symbol, table)
    {
        const char *name = gprof_unprefixed(table, symbol->name);
        for (size_t i = 0; (*name == '_' || *name == 'm') && i < sizeof names / sizeof *names; i++)
            if (strcmp(name, names[i]) == 0)
                symbol->excluded |= 1 << SCOPE_FLAT | 1 << SCOPE_GRAPH | 1 << SCOPE_TIME;
    }
}

void gprof_match_symspecs(struct gprof_table *table, unsigned checked_scopes)
{
    const char *last_warned = NULL;
    ARRAY_EACH (spec, table->options->symspecs) {
        if (apply_symspec(table, spec) || !(checked_scopes & 1U << spec->scope) || spec->text == last_warned)
            continue;
        text_warn("'%s' matches nothing; write %s", spec->text,
                  spec->scope == SCOPE_ARCS ? "CALLER/CALLEE"
                                            : "FUNCTION, FILE.c, FILE:FUNCTION or FILE:LINE");
        last_warned = spec->text;
    }
    exclude_the_profiler(table);
}

bool gprof_arc_is_chosen(const struct gprof_table *table, uint32_t caller, uint32_t callee)
{
    bool included = false, excluded = false;
    ARRAY_EACH (rule, table->arc_rules)
        *(rule->exclude ? &excluded : &included) |= rule->callers[caller] && rule->callees[callee];
    return gprof_has_includes(table, SCOPE_ARCS) ? included : !excluded;
}
