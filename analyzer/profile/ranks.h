// ranks.h: each function's least, mean and greatest cost over ranks, gathered one rank at a time so that no
// rank's profile has to be kept.
#pragma once
#include "analyzer/profile/reader.h"

struct rank_tally *rank_begin(int32_t rank);
// The rank has a stack through this node of the profile. Its parent was visited before.
void rank_visit(struct rank_tally *tally, uint32_t number, const struct profile_node *node);
void rank_charge(struct rank_tally *tally, uint32_t number, uint32_t metric, double amount);
// Adds the rank to the profile's spreads, and frees the tally.
void rank_end(struct rank_tally *tally, struct profile *profile);
// Forgets the spreads of a metric.
void ranks_clear(struct profile *profile, uint32_t metric);
// Warns if a run has several ranks, but not all of them.
void ranks_warn_of_gaps(struct builder *builder);
