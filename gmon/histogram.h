// histogram.h: lays an executable's time out as the histograms that GNU gprof reads. Signal-safe.
//
// gprof adds up histograms only if they have one scale and are equal or apart, so all use the same grid.
#pragma once
#include "gmon/file.h"

struct gmon_hit {
    uint64_t address, ns;
};

// Passes each histogram to `put`, which must copy what it keeps. `hits` are in the order of their addresses.
// gprof insists on a histogram, so give at least one hit, if only of no time.
void gmon_bin_hits(const struct gmon_hit *hits, size_t count,
                   void (*put)(void *context, const struct gmon_histogram *histogram), void *context);
