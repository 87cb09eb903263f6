// The heap over time.
#include "analyzer/view/heap.h"
#include "analyzer/report/html/parts.h"

void part_heap(const struct view *view, json *data)
{
    const struct profile *profile = view->profile;
    struct heap_history history = view_heap_history(view);
    if (!history.count)
        return;
    json *heap = json_object_new_object(), *owners = page_list(heap, "owners");
    json_add(heap, "elapsed", page_whole(profile->processes.items[profile->heap.process].elapsed_ns));
    SLICE_EACH (owner, history.owners, history.count) {
        json *steps = json_object_new_array();
        for (size_t step = 0; step < GMON_HEAP_STEPS; step++)
            json_object_array_add(steps, page_whole(owner->bytes[step]));
        page_push(owners, "row", json_count_if(owner->row != PROFILE_NONE, owner->row));
        page_push(owners, "bytes", steps);
    }
    json_add(data, "heap", heap);
}
