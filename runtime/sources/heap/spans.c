#include "runtime/sources/heap/spans.h"
#include "base/pages.h"
#include "runtime/sources/heap/spin.h"

#include <string.h>

// An address is 11 bits for the root, 11 for a branch, 10 for a leaf and 16 within a span. Above those may
// lie a tag.
enum { SPAN_BITS = 16, LEAF_BITS = 10, BRANCH_BITS = 11, ROOT_BITS = 11 };
// A table has 2^order entries.
enum { FIRST_ORDER = 3, LAST_ORDER = 15, ORDER_MASK = 15, SLAB_SIZE = 8 << LAST_ORDER };
enum { LARGE = UINT16_MAX };

struct entry {
    uint16_t offset;
    uint16_t size; // LARGE if it is the span's `large_size`. Such a block reaches to the span's end.
    uint32_t row;  // 0 if the entry is free.
};

struct span {
    _Alignas(32) spin_t lock;
    uint32_t count;
    uintptr_t table; // Its address plus its order, which thus change together.
    uint64_t large_size;
};

struct spare_table {
    struct spare_table *next;
};

static _Atomic(void *) root;
static struct {
    _Alignas(64) spin_t lock;
    char *slab;
    size_t slab_left;
    struct spare_table *spare[LAST_ORDER + 1];
} memory;

static void *add_level(_Atomic(void *) *link, size_t size)
{
    void *level = pages_get(size), *other = NULL;
    if (!level || atomic_compare_exchange_strong(link, &other, level))
        return level;
    pages_put(level, size);
    return other;
}

static inline void *follow(_Atomic(void *) *link, size_t size, bool may_add)
{
    void *level = atomic_load_explicit(link, memory_order_acquire);
    return level || !may_add ? level : add_level(link, size);
}

static inline struct span *span_of(uintptr_t address, bool may_add)
{
    uintptr_t leaf_number = address >> (SPAN_BITS + LEAF_BITS), branch_number = leaf_number >> BRANCH_BITS;
    _Atomic(void *) *branches = follow(&root, sizeof(void *) << ROOT_BITS, may_add);
    _Atomic(void *) *leaves =
        branches ? follow(&branches[branch_number % (1 << ROOT_BITS)], sizeof(void *) << BRANCH_BITS, may_add)
                 : NULL;
    struct span *spans =
        leaves ? follow(&leaves[leaf_number % (1 << BRANCH_BITS)], sizeof *spans << LEAF_BITS, may_add)
               : NULL;
    return spans ? &spans[(address >> SPAN_BITS) % (1 << LEAF_BITS)] : NULL;
}

static inline struct entry *entries_of(uintptr_t table)
{
    return (struct entry *)(table & ~(uintptr_t)ORDER_MASK);
}

static inline uint32_t capacity_of(uintptr_t table)
{
    return UINT32_C(1) << (table & ORDER_MASK);
}

// Dividing by the usual alignment first spreads evenly spaced blocks best. The low bits go to the top.
static inline uint32_t home_of(uintptr_t table, uint16_t offset)
{
    uint32_t turned = (uint32_t)offset >> 4 | (uint32_t)offset << 28;
    return turned * UINT32_C(0x9e3779b9) >> (32 - (table & ORDER_MASK));
}

// The entry with this offset, or the free one where it belongs.
static inline struct entry *search(uintptr_t table, uint16_t offset)
{
    for (uint32_t at = home_of(table, offset);; at++) {
        struct entry *entry = &entries_of(table)[at & (capacity_of(table) - 1)];
        if (!entry->row || entry->offset == offset)
            return entry;
    }
}

// Needs the memory's lock.
static void *take_table(unsigned order)
{
    size_t size = sizeof(struct entry) << order;
    struct spare_table *spare = memory.spare[order];
    if (spare) {
        memory.spare[order] = spare->next;
        return memset(spare, 0, size);
    }
    if (memory.slab_left < size) {
        char *slab = pages_are_plentiful() ? pages_get(SLAB_SIZE) : NULL;
        if (!slab)
            return NULL;
        memory.slab = slab;
        memory.slab_left = SLAB_SIZE;
    }
    return memory.slab + (memory.slab_left -= size);
}

static bool grow(struct span *span, uint32_t taker)
{
    uintptr_t old = span->table;
    unsigned order = old ? (old & ORDER_MASK) + 1 : FIRST_ORDER;
    if (order > LAST_ORDER || !spin_take(&memory.lock, taker))
        return false;
    void *entries = take_table(order);
    spin_release(&memory.lock);
    if (!entries)
        return false;
    uintptr_t table = (uintptr_t)entries + order;
    for (uint32_t i = 0; old && i < capacity_of(old); i++)
        if (entries_of(old)[i].row)
            *search(table, entries_of(old)[i].offset) = entries_of(old)[i];
    __atomic_store_n(&span->table, table, __ATOMIC_RELEASE);
    if (old && spin_take(&memory.lock, taker)) {
        struct spare_table *spare = (struct spare_table *)entries_of(old);
        spare->next = memory.spare[order - 1];
        __atomic_store_n(&memory.spare[order - 1], spare, __ATOMIC_RELEASE);
        spin_release(&memory.lock);
    }
    return true;
}

static inline struct block block_of(const struct span *span, const struct entry *entry)
{
    return (struct block){entry->size == LARGE ? span->large_size : entry->size, entry->row};
}

bool spans_add(uintptr_t address, struct block block, uint32_t taker, struct block *stale)
{
    *stale = (struct block){0};
    struct span *span = span_of(address, true);
    if (!span || !spin_take(&span->lock, taker))
        return false;
    bool has_room = span->count < capacity_of(span->table) / 4 * 3 || grow(span, taker);
    if (has_room) {
        struct entry *entry = search(span->table, (uint16_t)address);
        if (entry->row)
            *stale = block_of(span, entry);
        else
            span->count++;
        if (block.size >= LARGE)
            span->large_size = block.size;
        *entry =
            (struct entry){(uint16_t)address, block.size < LARGE ? (uint16_t)block.size : LARGE, block.row};
    }
    spin_release(&span->lock);
    return has_room;
}

// Later entries move up into the hole, unless that would put them before their home.
static inline void close_hole(uintptr_t table, uint32_t hole)
{
    struct entry *entries = entries_of(table);
    uint32_t mask = capacity_of(table) - 1;
    for (uint32_t at = (hole + 1) & mask; entries[at].row; at = (at + 1) & mask)
        if (((at - home_of(table, entries[at].offset)) & mask) >= ((at - hole) & mask)) {
            entries[hole] = entries[at];
            hole = at;
        }
    entries[hole].row = 0;
}

struct block spans_remove(uintptr_t address, uint32_t taker)
{
    struct block block = {0};
    struct span *span = span_of(address, false);
    if (!span || !spin_take(&span->lock, taker))
        return block;
    struct entry *entry = span->count ? search(span->table, (uint16_t)address) : NULL;
    if (entry && entry->row) {
        block = block_of(span, entry);
        close_hole(span->table, (uint32_t)(entry - entries_of(span->table)));
        span->count--;
    }
    spin_release(&span->lock);
    return block;
}

void spans_after_fork(void)
{
    root = NULL;
    memset(&memory, 0, sizeof memory);
}
