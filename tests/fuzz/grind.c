// grind.c: the libFuzzer target for Cachegrind's and Callgrind's files. Whatever is accepted must divide into
// a tree of stacks that holds every own cost exactly once.
#include "analyzer/grind/stacks.h"

#include <assert.h>

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

static void check_stacks(const struct grind_file *file)
{
    struct grind_stacks stacks = grind_stacks_of(file);
    const struct grind_node *nodes = stacks.nodes.items;
    for (size_t i = 1; i < stacks.nodes.count; i++) {
        assert(nodes[i].parent < i && nodes[i].entry < file->entries.count);
        assert(!nodes[i].parent || file->entries.items[nodes[nodes[i].parent].entry].callee ==
                                       file->entries.items[nodes[i].entry].context);
    }
    for (uint32_t column = 0; column < file->column_count; column++) {
        AUTO_FREE uint64_t *charged = xcalloc(file->entries.count, sizeof *charged);
        ARRAY_EACH (charge, stacks.charges)
            charged[nodes[charge->node].entry] += charge->column == column ? charge->amount : 0;
        for (size_t i = 0; i < file->entries.count; i++)
            assert(charged[i] ==
                   (file->entries.items[i].callee == GRIND_NONE ? file->costs[column].items[i] : 0));
    }
    assert(stacks.doubtful_share >= 0 && stacks.doubtful_share <= 1);
    grind_stacks_free(&stacks);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    AUTO_GRIND file = {0};
    struct text_file text = {0};
    struct error err;
    grind_recognises(data, size);
    if (text_file_of(data, size, &text, &err) && grind_add(&file, &text, &err))
        check_stacks(&file);
    text_file_free(&text);
    return 0;
}
