// match.h: finds the functions of one profile in another, across a rebuild. Private to this folder.
#pragma once
#include "analyzer/view/view.h"

struct match {
    const struct profile_function *function;
    const char *library; // The name of its module, or NULL for the executable.
};

// The functions met so far, in any number of views. Zeroed at first; the caller frees the items.
typedef ARRAY(struct match) match_list;

// For each row of the view, its function's index in the list, which gains those that are new. [unsampled] is
// no function and gets PROFILE_NONE. The caller frees the result.
uint32_t *match_view(match_list *known, const struct view *view);
