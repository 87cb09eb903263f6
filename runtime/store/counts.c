#include "runtime/store/counts.h"
#include "runtime/core/process.h"
#include "runtime/store/store.h"

enum { MOST_MOMENTS = 4000000 };

bool counts_add(struct record *record, uint32_t node, const struct sample *sample)
{
    struct count_row *row =
        table_add(&record->counts, &(struct count_row){.source_plus_1 = sample->source + 1, .node = node});
    if (row) {
        row->samples += node != 0;
        row->count += sample->weight.user_ns;
    }
    return row;
}

void counts_add_moment(struct record *record, uint32_t node, const struct sample *sample, bool goes_on)
{
    if (!process.settings.timeline)
        return;
    struct moment_row *last = goes_on && record->moments.size
                                  ? (struct moment_row *)(record->moments.data + record->moments.size) - 1
                                  : NULL;
    if (last && last->source == sample->source && last->node == node) {
        last->period += weight_total(sample->weight);
        return;
    }
    struct moment_row *row =
        store.moment_count < MOST_MOMENTS ? buffer_extend(&record->moments, sizeof *row) : NULL;
    if (!row) {
        process.flags |= GMON_PROCESS_TIMELINE_CUT;
        return;
    }
    store.moment_count++;
    *row = (struct moment_row){
        sample->time_ns, weight_total(sample->weight), node, (uint32_t)record->tid, sample->cpu,
        sample->source};
}
