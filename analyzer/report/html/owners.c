#include "analyzer/report/html/parts.h"

uint32_t owners_number(struct owners *owners, const struct profile_function *function, uint32_t row)
{
    if (row != PROFILE_NONE)
        return row;
    uint32_t index = pair_map_intern(&owners->numbers, (uintptr_t)function, 0, owners->folded.count);
    if (index == owners->folded.count)
        ARRAY_PUSH(owners->folded, function);
    return owners->view->rows.count + index;
}

void owners_free(struct owners *owners)
{
    free(owners->folded.items);
    pair_map_free(&owners->numbers);
}
