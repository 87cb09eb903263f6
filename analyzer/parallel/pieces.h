// pieces.h: cuts a run's timeline into periods, and says of each piece of a thread's time whether it was
// serial work, parallel work or a wait, and for what. Private to this folder.
#pragma once
#include "analyzer/view/lanes.h"

// Long enough for several samples of the slowest clock and several looks at a blocked thread.
enum { PERIOD_NS = 40000000 };

enum piece_kind {
    PIECE_SERIAL,    // Work that the other threads have no part in.
    PIECE_PARALLEL,  // Work that they share.
    PIECE_QUEUED,    // Ready, but without a CPU.
    PIECE_LOCK,      // In a lock's functions, on a CPU or not.
    PIECE_SPINNING,  // On a CPU at a barrier, or idle in a pool.
    PIECE_MESSAGE,   // In MPI.
    PIECE_MPI_START, // In MPI_Init or MPI_Finalize.
    PIECE_ASLEEP,    // Blocked until other threads get on, or a thread that only stands by.
    PIECE_KINDS
};

// One thread's time at one stack within one period.
struct piece {
    uint32_t period, lane, node;
    uint32_t site; // The user's frame, or else the node.
    enum piece_kind kind;
    bool is_blocked; // Work can be, as in read.
    bool has_site;
    double ns;
};

typedef ARRAY(struct piece) piece_list;

struct piece_source {
    const struct profile *profile;
    struct lanes lanes;
    uint32_t *sites;
    bool *stands_by; // For each thread: those with its start routine hardly use a CPU.
};

struct piece_source piece_source_create(const struct profile *profile);
void piece_source_free(struct piece_source *source);
// By period, then lane. The caller frees the items.
piece_list pieces_of_run(const struct piece_source *source, uint32_t run);

static inline bool piece_is_work(const struct piece *piece)
{
    return piece->kind <= PIECE_PARALLEL;
}

static inline uint32_t piece_function(const struct profile *profile, const struct piece *piece)
{
    return profile->nodes.items[piece->site].function;
}
