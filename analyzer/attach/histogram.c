#include "gmon/histogram.h"
#include "analyzer/attach/attachment.h"

typedef ARRAY(struct gmon_histogram) histogram_list;

static int by_address(const void *a, const void *b)
{
    return COMPARE(((const struct gmon_hit *)a)->address, ((const struct gmon_hit *)b)->address);
}

static void keep_block(void *blocks, const struct gmon_histogram *block)
{
    struct gmon_histogram kept = *block;
    size_t size = block->bin_count * sizeof *block->bins;
    kept.bins = xmemdup(block->bins, size, size);
    ARRAY_PUSH(*(histogram_list *)blocks, kept);
}

void histogram_add(struct gmon_file *file)
{
    ARRAY(struct gmon_hit) hits = {0};
    const char *executable = NULL;
    SLICE_EACH (process, file->processes, file->process_count)
        SLICE_EACH (sample, process->samples, process->sample_count) {
            // System time belongs to the code that entered the kernel.
            const struct gmon_node *node = &process->nodes[sample->node];
            while (process->modules[node->address.module].flags & GMON_MODULE_KERNEL)
                node = &process->nodes[node->parent];
            const struct gmon_module *module = &process->modules[node->address.module];
            if (!(module->flags & GMON_MODULE_EXECUTABLE))
                continue;
            executable = executable ?: module->path;
            if (strcmp(module->path, executable) == 0)
                ARRAY_PUSH(hits,
                           (struct gmon_hit){node->address.offset, sample->user_ns + sample->system_ns});
        }
    if (!hits.count)
        ARRAY_PUSH(hits, (struct gmon_hit){0});
    ARRAY_SORT(hits, by_address);
    histogram_list blocks = {0};
    gmon_bin_hits(hits.items, hits.count, keep_block, &blocks);
    free(hits.items);
    file->histograms = blocks.items;
    file->histogram_count = blocks.count;
    for (size_t i = 0; i < file->process_count; i++)
        file->processes[i].histograms_end = blocks.count;
}
