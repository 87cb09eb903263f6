#include "analyzer/report/html/parts.h"

struct owners owners_start(const struct view *view, json *data)
{
    return (struct owners){.view = view, .leaves = page_list(data, "leaves")};
}

uint32_t owners_number(struct owners *owners, const struct profile_function *function, uint32_t row)
{
    if (row != PROFILE_NONE)
        return row;
    uint32_t fresh = owners->view->rows.count + owners->numbers.count;
    uint32_t number = pair_map_intern(&owners->numbers, (uintptr_t)function, 0, fresh);
    if (number == fresh)
        page_push(owners->leaves, "name", json_text(function->name));
    return number;
}

void owners_free(struct owners *owners)
{
    pair_map_free(&owners->numbers);
}
