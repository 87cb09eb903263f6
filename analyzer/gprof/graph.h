// graph.h: from a table's arcs and ticks to its cycles, totals and index numbers. Call these in order.
#pragma once
#include "analyzer/gprof/table.h"

// Finds the cycles, and which symbols are shown. No symbol or arc may be added afterwards.
void gprof_link_graph(struct gprof_table *table);
// Shares each function's time among its callers by call count. Not for measured tables.
void gprof_estimate_times(struct gprof_table *table);
// Sets every rank. Returns the symbols and cycles in that order, for the caller to free.
struct gprof_symbol **gprof_rank(struct gprof_table *table);

struct gprof_members {
    const uint32_t *items; // In the order in which the search reached them.
    size_t count;
};

struct gprof_members gprof_members_of(const struct gprof_table *table, uint32_t component);

#define GPROF_EACH_ARC(arc, table, adjacency, symbol)                   \
    for (uint32_t arc##_at = (table)->adjacency.first[symbol];          \
         arc##_at < (table)->adjacency.first[(symbol) + 1]; arc##_at++) \
        for (struct gprof_arc *arc = &(table)->arcs.items[(table)->adjacency.arcs[arc##_at]]; arc; arc = NULL)
