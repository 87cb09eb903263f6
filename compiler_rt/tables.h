// tables.h: the memory in which calls are counted, and how to read it. Signal-safe. The functions here touch
// only what they are given, so they also work on a copy that another process has made.
//
// An arc is counted by its run-time addresses, in a thread's hash table or, once it is hot, in a slot. It
// gets its names when it is first met, while its code is certain to be loaded.
#pragma once
#include <stdatomic.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

struct arc {
    uintptr_t hook; // Where the hook returned to, in the callee; or one of the values below.
    uintptr_t site; // The callee's return address.
    uint64_t count;
    uintptr_t function; // Only from -finstrument-functions.
};

enum {
    HOOK_FREE,
    HOOK_CLAIMED, // The entry is being filled in.
    HOOK_RETIRED, // Its code may have been unloaded. It keeps its count, but no hook finds it.
};

// The same three addresses, in a form that stays true after their library is unloaded.
struct arc_names {
    uint64_t hook, site, function;
};

struct arc_note {
    struct arc_names names;
    uint64_t taken; // How much of the count arcs_take has handed over.
};

// A signal handler may count while a hook is half done, so a full table is never moved or freed: a larger
// one is put in front of it. After the entries comes a note for each.
struct arc_table {
    uintptr_t mask; // Of an entry's offset in bytes.
    struct arc_table *older;
    size_t capacity;
    atomic_size_t used;
    struct arc entries[];
};

static inline size_t arc_table_size(size_t capacity)
{
    return sizeof(struct arc_table) + capacity * (sizeof(struct arc) + sizeof(struct arc_note));
}

static inline struct arc_note *arc_table_note(struct arc_table *table, const struct arc *entry)
{
    return (struct arc_note *)(table->entries + table->capacity) + (entry - table->entries);
}

// Slots come in blocks, so that a thread needs memory only for the blocks that it counts in.
enum { SLOT_BLOCKS = 64, SLOTS_IN_BLOCK = 1024, SLOT_KEY_COPIES = 16 };

// A slot's tag is its site XOR the key. No site is near either key, so none matches a blank slot, not even
// the 0 that a coroutine may return to; and with the wrong key, none matches any slot.
#define SLOT_KEY UINT64_C(0x6b00000000000000)
#define WRONG_SLOT_KEY UINT64_C(0x9400000000000000)

struct slot {
    uintptr_t tag;
    uint64_t count;
};

// One thread's counts for a block.
struct slot_counts {
    struct slot slots[SLOTS_IN_BLOCK];
    uint64_t taken[SLOTS_IN_BLOCK];
};

// The arc that a slot counts, on every thread. It never changes once `site` is set.
struct slot_owner {
    _Atomic uintptr_t site;
    struct arc_names names;
};

// One thread's counts. That thread adds to them; others may read them.
struct arc_chain {
    _Atomic(struct arc_table *) newest;
    _Atomic(struct slot_counts *) blocks[SLOT_BLOCKS];
};

enum arcs_state {
    ARCS_OFF,
    ARCS_ON,
    ARCS_ASK, // Each call goes to arcs_ask first.
};

// What all threads share.
struct arcs_shared {
    _Atomic uint8_t state;
    _Atomic uint64_t lost; // Calls that found no memory.
    // Generated code cannot reach `state`, so it reads a nearby word, which is SLOT_KEY only in ARCS_ON.
    _Atomic(_Atomic uintptr_t *) keys[SLOT_KEY_COPIES];
    _Atomic(struct slot_owner *) owners[SLOT_BLOCKS]; // Each points to SLOTS_IN_BLOCK of them.
};

typedef void arc_visitor(void *context, const struct arc_names *names, uint64_t gain);

// Visits each arc with the count that it has gained since it was last taken. One taker at a time.
// Without `visit` the gains are dropped.
void arcs_take(const struct arcs_shared *shared, struct arc_chain *chain, arc_visitor *visit, void *context);
// Retires the entries that `may_be_gone` picks. Each is put back in use when its call comes again.
void arcs_retire(struct arc_chain *chain, bool (*may_be_gone)(const struct arc_names *names));
// Only once the thread is gone.
void arcs_free(struct arc_chain *chain);
