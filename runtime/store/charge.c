// How samples and calls get into a thread's record.
#include "runtime/store/store.h"

enum { MOST_MOMENTS = 4000000 };

uint32_t store_add_stack(struct store *store, const frame_t *frames, size_t depth)
{
    uint32_t node = tree_add(&store->tree, frames, depth, store->process->settings.stack_memory_mib << 20);
    if (store->tree.shortened)
        store->process->flags |= GMON_PROCESS_SHORTENED;
    return node;
}

// 0 below about 2 ms, and one more for each doubling.
static uint64_t class_of(struct weight weight)
{
    enum { LIGHT_NS = 1 << 21 };
    uint64_t number = 0;
    for (uint64_t ns = weight_total(weight); ns >= LIGHT_NS; ns /= 2)
        number++;
    return number;
}

bool store_charge(struct record *record, uint32_t node, const struct sample *sample)
{
    if (sample->lock_use) {
        struct lock_row *row =
            table_add(&record->locks, &(struct lock_row){.use = sample->lock_use, .node = node});
        if (row)
            row->ns += weight_total(sample->weight);
        return row;
    }
    if (sample->source == SOURCE_CLOCK) {
        struct sample_row *row = table_add(
            &record->samples, &(struct sample_row){.node = node, .weight_class = class_of(sample->weight)});
        if (row) {
            row->count++;
            weight_add(&row->weight, sample->weight);
        }
        return row;
    }
    struct count_row *row =
        table_add(&record->counts, &(struct count_row){.source_plus_1 = sample->source + 1, .node = node});
    if (row) {
        row->samples += node != 0;
        row->count += sample->weight.user_ns;
    }
    return row;
}

void store_add_moment(struct store *store, struct record *record, uint32_t node, const struct sample *sample,
                      bool goes_on)
{
    if (!store->process->settings.timeline || sample->lock_use)
        return;
    struct moment_row *last = goes_on && record->moments.size
                                  ? (struct moment_row *)(record->moments.data + record->moments.size) - 1
                                  : NULL;
    if (last && last->source == sample->source && last->node == node) {
        last->period += weight_total(sample->weight);
        return;
    }
    struct moment_row *row =
        store->moment_count < MOST_MOMENTS ? buffer_extend(&record->moments, sizeof *row) : NULL;
    if (!row) {
        store->process->flags |= GMON_PROCESS_TIMELINE_CUT;
        return;
    }
    store->moment_count++;
    *row = (struct moment_row){
        sample->time_ns, weight_total(sample->weight), node, (uint32_t)record->tid, sample->cpu,
        sample->source};
}

void store_collect_samples(struct store *store, struct thread *thread)
{
    static frame_t frames[FOLD_LIMIT]; // Guarded by the lock too.
    size_t depth;
    struct sample sample;
    while (queue_take(&thread->queue, frames, &depth, &sample)) {
        uint32_t node = store_add_stack(store, frames, depth);
        if (node && store_charge(&thread->record, node, &sample))
            store_add_moment(store, &thread->record, node, &sample, false);
        else
            store->lost_samples++;
    }
}

struct collection {
    struct store *store;
    struct record *record;
};

static void add_arc(void *context, const struct arc_names *names, uint64_t gain)
{
    const struct collection *collection = context;
    struct arc_row *row =
        table_add(&collection->record->arcs,
                  &(struct arc_row){.hook = names->hook, .site = names->site, .function = names->function});
    if (row)
        row->count += gain;
    else
        collection->store->arcs->lost += gain;
}

void store_collect(struct store *store, struct thread *thread)
{
    store_collect_samples(store, thread);
    store->moves_begun++;
    // Hooks count until they are switched off, which is how the hot ones are found.
    arcs_take(store->arcs, &thread->arcs, store->process->settings.no_counts ? NULL : add_arc,
              &(struct collection){store, &thread->record});
    block_store_collect(store->blocks, thread->counters, thread->tid == store->process->pid, &thread->record,
                        &store->process->flags);
    store->moves_done++;
}
