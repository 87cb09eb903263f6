#include "compiler_rt/tables.h"
#include "base/pages.h"

static void hand_over(const uint64_t *counter, uint64_t *taken, const struct arc_names *names,
                      arc_visitor *visit, void *context)
{
    uint64_t count = __atomic_load_n(counter, __ATOMIC_RELAXED), gain = count - *taken;
    if (!gain)
        return;
    *taken = count;
    if (visit)
        visit(context, names, gain);
}

void arcs_take(const struct arcs_shared *shared, struct arc_chain *chain, arc_visitor *visit, void *context)
{
    for (struct arc_table *table = chain->newest; table; table = table->older)
        for (struct arc *entry = table->entries; entry < table->entries + table->capacity; entry++)
            if (__atomic_load_n(&entry->hook, __ATOMIC_ACQUIRE) > HOOK_CLAIMED) {
                struct arc_note *note = arc_table_note(table, entry);
                hand_over(&entry->count, &note->taken, &note->names, visit, context);
            }
    for (size_t block = 0; block < SLOT_BLOCKS; block++) {
        struct slot_counts *counts = chain->blocks[block];
        const struct slot_owner *owners = shared->owners[block];
        for (size_t i = 0; counts && owners && i < SLOTS_IN_BLOCK; i++)
            if (owners[i].site)
                hand_over(&counts->slots[i].count, &counts->taken[i], &owners[i].names, visit, context);
    }
}

// Hooks search only the newest table.
void arcs_retire(struct arc_chain *chain, bool (*may_be_gone)(const struct arc_names *names))
{
    struct arc_table *table = chain->newest;
    for (size_t i = 0; table && i < table->capacity; i++) {
        struct arc *entry = &table->entries[i];
        if (__atomic_load_n(&entry->hook, __ATOMIC_ACQUIRE) > HOOK_RETIRED &&
            may_be_gone(&arc_table_note(table, entry)->names))
            __atomic_store_n(&entry->hook, HOOK_RETIRED, __ATOMIC_RELEASE);
    }
}

void arcs_free(struct arc_chain *chain)
{
    for (struct arc_table *table = chain->newest, *older; table; table = older) {
        older = table->older;
        pages_put(table, arc_table_size(table->capacity));
    }
    chain->newest = NULL;
    for (size_t block = 0; block < SLOT_BLOCKS; block++)
        pages_put(atomic_exchange(&chain->blocks[block], NULL), sizeof(struct slot_counts));
}
