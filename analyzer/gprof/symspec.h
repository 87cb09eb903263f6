// symspec.h: which symbols and arcs the symspecs of a command line choose.
#pragma once
#include "analyzer/gprof/table.h"

// Call once, when the table has all its symbols and no cycles. Warns of symspecs in the set `checked_scopes`
// that match nothing.
void gprof_match_symspecs(struct gprof_table *table, unsigned checked_scopes);

static inline bool gprof_is_included(const struct gprof_symbol *symbol, enum gprof_scope scope)
{
    return symbol->included & 1U << scope;
}

static inline bool gprof_is_excluded(const struct gprof_symbol *symbol, enum gprof_scope scope)
{
    return symbol->excluded & 1U << scope;
}

static inline bool gprof_has_includes(const struct gprof_table *table, enum gprof_scope scope)
{
    return table->has_includes & 1U << scope;
}

// Inclusion beats exclusion, and where nothing is included, everything is.
static inline bool gprof_is_chosen(const struct gprof_table *table, const struct gprof_symbol *symbol,
                                   enum gprof_scope scope)
{
    return gprof_has_includes(table, scope) ? gprof_is_included(symbol, scope)
                                            : !gprof_is_excluded(symbol, scope);
}

bool gprof_arc_is_chosen(const struct gprof_table *table, uint32_t caller, uint32_t callee);
