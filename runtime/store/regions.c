#include "runtime/store/regions.h"
#include "runtime/core/weight.h"

#include <string.h>

// Two threads may each take a row for one new name. The loser's stays unused.
uint32_t regions_number(struct region_table *table, const char *name, size_t size)
{
    const size_t slot_count = sizeof table->slots / sizeof *table->slots;
    uint32_t hash = 0, fresh = 0;
    size = smaller(size, REGION_NAME_SIZE - 1);
    for (size_t i = 0; i < size; i++)
        hash = hash * 31 + (uint8_t)name[i];
    for (hash = hash * 0x9e3779b1 >> 16;; hash++) {
        uint16_t number = table->slots[hash % slot_count];
        if (!number) {
            if (!fresh &&
                (table->last_number >= REGION_LIMIT || (fresh = ++table->last_number) >= REGION_LIMIT))
                return 0;
            memcpy(table->rows[fresh].name, name, size);
            if (atomic_compare_exchange_strong(&table->slots[hash % slot_count], &number, (uint16_t)fresh))
                return fresh;
        }
        if (memcmp(table->rows[number].name, name, size) == 0 && !table->rows[number].name[size])
            return number;
    }
}

size_t regions_count(const struct region_table *table)
{
    uint64_t last = table->last_number;
    return last ? smaller(last + 1, REGION_LIMIT) : 0;
}

uint64_t regions_open_ns(const struct region_table *table, const struct regions *regions, size_t depth,
                         uint64_t now_ns)
{
    for (size_t i = 0; i < depth; i++)
        if (regions->open[i].number == regions->open[depth].number)
            return 0;
    uint64_t since_ns = regions->open[depth].since_ns, floor_ns = table->forgotten_ns;
    return less_or_zero(now_ns, since_ns > floor_ns ? since_ns : floor_ns);
}

void regions_push_frames(const struct regions *regions, struct fold *stack)
{
    for (size_t i = smaller(regions->depth, REGION_DEPTH); i--;)
        fold_push(stack, FRAME_REGION | regions->open[i].number);
}

void regions_forget(struct region_table *table, uint64_t now_ns)
{
    if (!table->last_number)
        return;
    table->forgotten_ns = now_ns;
    for (size_t i = 0; i < regions_count(table); i++)
        table->rows[i].entries = table->rows[i].elapsed_ns = 0;
}
