// sketch.h: as much of a view's call graph as a picture can show.
#pragma once
#include "analyzer/view/view.h"

struct view_sketch {
    ARRAY(uint32_t) rows; // By falling total.
    ARRAY(uint32_t) arcs; // In the view's `arcs`, with both ends among those rows.
};

// The rows that are not hidden, up to `most_rows`. Each keeps its costliest caller. Of the other arcs the
// costliest are kept, up to twice as many as there may be rows.
struct view_sketch view_sketch_create(const struct view *view, size_t most_rows);
void view_sketch_free(struct view_sketch *sketch);
