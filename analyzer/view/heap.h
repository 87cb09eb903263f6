// heap.h: the heap over time, split by the functions that held most. It is folded as the view's rows are.
#pragma once
#include "analyzer/view/view.h"

enum { HEAP_OWNERS = 7 };

struct heap_owner {
    uint32_t row; // PROFILE_NONE for all the others together.
    double bytes[GMON_HEAP_STEPS];
};

struct heap_history {
    struct heap_owner owners[HEAP_OWNERS + 1]; // By the most that each ever held; the others last.
    size_t count;
};

// It has no owners if there is no history, or the view is narrowed.
struct heap_history view_heap_history(const struct view *view);
