#include "runtime/store/blocks.h"

#include <string.h>

enum { PATIENCE_MS = 5000 };

// The work on one module and one thread.
struct conversion {
    struct block_store *blocks;
    const struct counted_module *module;
    struct record *record;
    frame_t run; // The latest BLOCK_RUN.
};

bool block_store_lock(struct block_store *blocks, atomic_uint *process_flags)
{
    if (lock_take(&blocks->lock, PATIENCE_MS))
        return true;
    *process_flags |= GMON_PROCESS_BLOCKS_LOST;
    return false;
}

bool block_store_take(const struct block_store *blocks, struct counters counters, size_t size,
                      uint64_t *gains)
{
    bool any = false;
    for (size_t i = 0; i < size; i++) {
        uint64_t count = blocks->is_paused ? 0 : __atomic_load_n(&counters.counts[i], __ATOMIC_RELAXED);
        uint64_t gain = count - counters.taken[i];
        if (!gain)
            continue;
        counters.taken[i] = count;
        any = true;
        if (gains)
            gains[i] += gain;
    }
    return any;
}

// What an address that was worked out from the readable records is in the process.
static uintptr_t in_process(const struct conversion *work, const void *address)
{
    return (uintptr_t)address - (uintptr_t)work->module->records + (uintptr_t)work->module->table.records;
}

static uint64_t gain_of(const struct conversion *work, const struct block_record *item)
{
    const struct counted_module *module = work->module;
    size_t index =
        (in_process(work, block_counter(item)) - (uintptr_t)module->table.counters) / sizeof(uint64_t);
    return item->counter && index < module->size ? module->gains[index] : 0;
}

static bool read_memory(const struct conversion *work, uintptr_t address, void *out, size_t size)
{
    return work->blocks->read(work->blocks->context, (const void *)address, out, size);
}

// Where the linker's stub at this address leads, once it has been called; or the address, if it is no stub.
static uintptr_t past_stub(const struct conversion *work, uintptr_t address)
{
    const struct place *place = &work->module->place;
    uint8_t code[BLOCK_STUB_SIZE] = {0};
    size_t left = place->start + place->size - address;
    uintptr_t slot = place_holds(place, address) &&
                             read_memory(work, address, code, left < sizeof code ? left : sizeof code)
                         ? block_stub_slot(code, address)
                         : 0;
    uintptr_t target = 0;
    return slot && read_memory(work, slot, &target, sizeof target) ? target : address;
}

// Nowhere if it is in a module without counters, whose calls are of no use.
static frame_t callee_of(const struct conversion *work, const struct block_record *call)
{
    uintptr_t end = in_process(work, block_code(call));
    int32_t distance;
    if (!read_memory(work, end - sizeof distance, &distance, sizeof distance))
        return 0;
    uintptr_t target = end + (uintptr_t)distance;
    target = call->kind == BLOCK_CALL ? past_stub(work, target) : target;
    BLOCKS_EACH_MODULE (module, work->blocks)
        if (place_holds(&module->place, target))
            return place_frame(&module->place, target);
    return 0;
}

// An arc's hook is a return address, so it lies one byte into the callee.
static bool add_arc(struct record *record, frame_t site, frame_t callee, frame_t kind, uint64_t count)
{
    struct arc_row *row =
        callee ? table_add(&record->arcs, &(struct arc_row){callee + 1, site, kind, 0}) : NULL;
    if (row)
        row->count += count;
    return row || !callee;
}

static bool add_to_run(const struct conversion *work, struct block_row gain)
{
    struct block_row *row = work->run ? table_add(&work->record->blocks, &work->run) : NULL;
    if (!row)
        return false;
    row->executions += gain.executions;
    row->instructions += gain.instructions;
    row->flops += gain.flops;
    row->uncounted += gain.uncounted;
    return true;
}

// Runs that were not executed get rows too, since each row reaches to the next.
static bool add_item(struct conversion *work, const struct block_record *item)
{
    uint64_t gain = gain_of(work, item);
    frame_t code = place_frame(&work->module->place, in_process(work, block_code(item)));
    switch (item->kind) {
    case BLOCK_ENTRY:
        return !gain || add_arc(work->record, 0, code, GMON_ARC_ENTRIES, gain);
    case BLOCK_RUN:
        work->run = code;
        return add_to_run(work, (struct block_row){.executions = gain,
                                                   .instructions = gain * item->instructions,
                                                   .flops = gain * item->flops});
    case BLOCK_REPEATS:
        return add_to_run(work, (struct block_row){.instructions = gain});
    case BLOCK_UNCOUNTED:
        return add_to_run(work, (struct block_row){.uncounted = gain});
    case BLOCK_CALL:
        return !gain || add_arc(work->record, code, callee_of(work, item), GMON_ARC_AT_SITE, gain);
    case BLOCK_LOCAL_CALL:
        return !gain || add_arc(work->record, code, callee_of(work, item), 0, gain);
    default:
        return true;
    }
}

// False if memory ran out.
static bool add_functions_that_ran(struct conversion *work)
{
    const struct counted_module *module = work->module;
    const struct block_record *last = module->records + (module->table.records_end - module->table.records);
    bool ok = true;
    for (const struct block_record *first = module->records, *end; first < last; first = end) {
        bool has_run = gain_of(work, first);
        for (end = first + 1; end < last && end->kind != BLOCK_ENTRY; end++)
            has_run |= gain_of(work, end) != 0;
        for (const struct block_record *item = first; has_run && item < end; item++)
            ok &= add_item(work, item);
    }
    return ok;
}

void block_store_collect(struct block_store *blocks, const struct counter_set *set, bool is_first_thread,
                         struct record *record, atomic_uint *process_flags)
{
    if (!blocks->module_count || !block_store_lock(blocks, process_flags))
        return;
    BLOCKS_EACH_MODULE (module, blocks) {
        bool any = is_first_thread && block_store_take(blocks, module->own, module->size, module->gains);
        if (set && module->first != BLOCKS_NOT_IN_SETS) {
            struct counters part = {set->counters.counts + module->first,
                                    set->counters.taken + module->first};
            any |= block_store_take(blocks, part, module->size, module->gains);
        }
        if (!any)
            continue;
        if (!add_functions_that_ran(&(struct conversion){blocks, module, record, 0}))
            *process_flags |= GMON_PROCESS_BLOCKS_LOST;
        memset(module->gains, 0, module->size * sizeof(uint64_t));
    }
    lock_release(&blocks->lock);
}
