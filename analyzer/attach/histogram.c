#include "analyzer/attach/attachment.h"

// The runtime's grid, so that gprof can add up files of both origins.
enum {
    BIN_BYTES = 4,
    BLOCK_BINS = 4096,
    BLOCK_BYTES = BIN_BYTES * BLOCK_BINS,
    RATE = 1000,
    TICK_NS = 1000000
};

struct hit {
    uint64_t address, ns;
};

typedef ARRAY(struct gmon_histogram) histogram_list;

static int by_address(const void *a, const void *b)
{
    return COMPARE(((const struct hit *)a)->address, ((const struct hit *)b)->address);
}

static void add_block(histogram_list *blocks, uint64_t low)
{
    ARRAY_PUSH(*blocks, (struct gmon_histogram){low, low + BLOCK_BYTES, RATE, BLOCK_BINS, "seconds", 's',
                                                xcalloc(BLOCK_BINS, sizeof(uint16_t))});
}

// A full bin goes on in another record with the same range.
static void add_ticks(histogram_list *blocks, uint64_t address, uint64_t ticks)
{
    uint64_t low = address - address % BLOCK_BYTES;
    for (bool is_full = false; ticks; is_full = true) {
        if (is_full || !blocks->count || blocks->items[blocks->count - 1].low != low)
            add_block(blocks, low);
        uint16_t *bin = &blocks->items[blocks->count - 1].bins[(address - low) / BIN_BYTES];
        uint64_t part = MIN(ticks, (uint64_t)UINT16_MAX - *bin);
        *bin = (uint16_t)(*bin + part);
        ticks -= part;
    }
}

void histogram_add(struct gmon_file *file)
{
    ARRAY(struct hit) hits = {0};
    const char *executable = NULL;
    for (const struct gmon_process *process = file->processes;
         process < file->processes + file->process_count; process++)
        for (const struct gmon_sample *sample = process->samples;
             sample < process->samples + process->sample_count; sample++) {
            // System time belongs to the code that entered the kernel.
            const struct gmon_node *node = &process->nodes[sample->node];
            while (process->modules[node->address.module].flags & GMON_MODULE_KERNEL)
                node = &process->nodes[node->parent];
            const struct gmon_module *module = &process->modules[node->address.module];
            if (!(module->flags & GMON_MODULE_EXECUTABLE))
                continue;
            executable = executable ?: module->path;
            if (strcmp(module->path, executable) == 0)
                ARRAY_PUSH(hits, (struct hit){node->address.offset, sample->user_ns + sample->system_ns});
        }
    ARRAY_SORT(hits, by_address);
    histogram_list blocks = {0};
    uint64_t carry_ns = TICK_NS / 2;
    ARRAY_EACH (hit, hits) {
        carry_ns += hit->ns;
        add_ticks(&blocks, hit->address, carry_ns / TICK_NS);
        carry_ns %= TICK_NS;
    }
    if (!blocks.count) // gprof insists on one.
        add_block(&blocks, 0);
    free(hits.items);
    file->histograms = blocks.items;
    file->histogram_count = blocks.count;
    for (size_t i = 0; i < file->process_count; i++)
        file->processes[i].histograms_end = blocks.count;
}
