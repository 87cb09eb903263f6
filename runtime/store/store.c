#include "runtime/store/store.h"
#include "runtime/core/modules.h"
#include "runtime/core/process.h"
#include "runtime/store/counts.h"

#include <string.h>

// Finished threads beyond these are pooled by start routine.
enum { THREADS_KEPT_APART = 128 };

struct store store;

uint32_t store_add_stack(const frame_t *frames, size_t depth)
{
    uint32_t node = tree_add(&store.tree, frames, depth, process.settings.stack_memory_mib << 20);
    if (store.tree.shortened)
        process.flags |= GMON_PROCESS_SHORTENED;
    return node;
}

static bool add_sample(struct record *record, uint64_t node, const struct sample *sample)
{
    if (sample->source != SOURCE_CLOCK)
        return counts_add(record, (uint32_t)node, sample);
    struct sample_row *row = table_add(&record->samples, &node);
    if (row) {
        row->count++;
        weight_add(&row->weight, sample->weight);
    }
    return row;
}

void store_collect_samples(struct thread *thread)
{
    static frame_t frames[FOLD_LIMIT];
    size_t depth;
    struct sample sample;
    while (queue_take(&thread->queue, frames, &depth, &sample)) {
        uint32_t node = store_add_stack(frames, depth);
        if (node && add_sample(&thread->record, node, &sample))
            counts_add_moment(&thread->record, node, &sample, false);
        else
            store.lost_samples++;
    }
}

// A library's destructors call on while it is unloaded, and by now another may have its addresses.
static const struct place *find_closing(const struct thread *thread, uintptr_t address)
{
    const struct place *places = (const struct place *)thread->closing.data;
    for (size_t i = 0; i < thread->closing.size / sizeof *places; i++)
        if (place_holds(&places[i], address))
            return &places[i];
    return NULL;
}

static frame_t resolve(const struct thread *thread, uintptr_t address)
{
    const struct place *closing = find_closing(thread, address);
    return closing ? place_frame(closing, address) : modules_frame(address);
}

static void add_arc(void *context, const struct arc *gain)
{
    struct thread *thread = context;
    bool called = !modules_is_runtime_code(gain->site) && !walk_is_trampoline(gain->site);
    struct arc_row key = {.hook = resolve(thread, gain->hook),
                          .site = called ? resolve(thread, gain->site) : 0,
                          .function = resolve(thread, gain->function)};
    struct arc_row *row = table_add(&thread->record.arcs, &key);
    if (row)
        row->count += gain->count;
    else
        arcs_lost += gain->count;
}

void store_collect_arcs(struct thread *thread)
{
    // Hooks count until they are switched off, which is how the hot ones are found.
    arcs_take(&thread->arcs, process.settings.no_counts ? NULL : add_arc, thread);
}

static bool keep_finished(struct record *record)
{
    struct record *finished = (struct record *)store.finished.data;
    size_t count = store.finished.size / sizeof *record;
    for (size_t i = THREADS_KEPT_APART; i < count; i++)
        if (finished[i].start_routine == record->start_routine) {
            if (!record_merge(&finished[i], record))
                return false;
            finished[i].tid = 0;
            record_free(record);
            return true;
        }
    struct record *room = buffer_extend(&store.finished, sizeof *record);
    return room && memcpy(room, record, sizeof *record);
}

static bool take_over(struct thread *thread)
{
    store_collect_samples(thread);
    store_collect_arcs(thread);
    thread_update_record(thread);
    record_settle(&thread->record);
    return keep_finished(&thread->record);
}

void store_reap(void)
{
    if (threads_need_reaping() && lock_take(&store.lock, 0)) {
        threads_reap(take_over);
        lock_release(&store.lock);
    }
}

static void free_finished(void)
{
    struct record *finished = (struct record *)store.finished.data;
    for (size_t i = 0; i < store.finished.size / sizeof *finished; i++)
        record_free(&finished[i]);
    buffer_free(&store.finished);
}

void store_forget(void)
{
    threads_reap(take_over);
    free_finished();
    for (struct thread *thread = threads_first(); thread; thread = thread->next) {
        store_collect_samples(thread);
        store_collect_arcs(thread);
        record_free(&thread->record);
        thread_restart_times(thread);
    }
    store.lost_samples = store.moment_count = 0;
}

bool store_after_fork(void)
{
    // If another thread was at work here, its half-changed structures are left alone.
    bool whole = !store.lock.holder;
    if (whole) {
        free_finished();
        tree_free(&store.tree);
    }
    memset(&store, 0, sizeof store);
    return whole;
}
