// board.h: what each function did between the last two profiles of a running program.
#pragma once
#include "analyzer/util/pair_map.h"
#include "analyzer/view/listing.h"

enum board_order { BOARD_BY_SELF, BOARD_BY_TOTAL, BOARD_BY_CALLS, BOARD_BY_NAME, BOARD_ORDERS };

struct board_figures {
    double own_ns, total_ns, calls, samples;
};

struct board_row {
    uint64_t key; // The same for a function in every profile. Never 0.
    const struct view_row *row;
    struct board_figures figures;
};

// A zeroed one is empty. Call board_arrange after changing a setting.
struct board {
    enum board_order order;
    bool is_cumulative; // Since the start, not since the last refresh.
    bool expands;       // Libraries have rows of their own.

    struct profile *profile, *earlier; // Each may be NULL.
    bool is_idle;                      // Nothing has happened since `profile`.
    size_t refreshes;

    struct view *view; // Of `profile`.
    struct view_listing listing;
    ARRAY(struct board_row) rows; // Those that ran, in order.
    struct board_figures whole;
    double elapsed_ns, cpu_ns;
};

const char *board_order_name(enum board_order order);
// Takes over the profile. NULL says that the program was idle.
void board_refresh(struct board *board, struct profile *profile);
void board_arrange(struct board *board);
uint64_t board_key(const struct view *view, const struct view_row *row);
void board_free(struct board *board);
