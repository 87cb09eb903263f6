// simulated.h: simulated figures and their machine, as every report words them.
#pragma once
#include "analyzer/report/json_writer.h"
#include "analyzer/report/words.h"
#include "analyzer/view/misses.h"

enum { MISSES_WIDTH = 13 };

struct word word_misses(struct misses misses);        // "65,537  6.3%"; "" if nothing could have missed.
struct word word_miss_rate(struct misses misses);     // "6.3%"; the same.
struct word word_misses_heading(enum miss_kind kind); // "L1 misses"
const char *misses_help(enum miss_kind kind);         // What such a column means.
// The simulator and its caches, in sentences. The caller frees it.
char *words_simulation(const struct profile_simulation *simulation);

json *json_simulation(const struct profile_simulation *simulation); // Null if nothing was simulated.
// The rate of each kind that is known, in percent.
json *json_miss_rates(const struct profile *profile, struct miss_figures figures);
