#include "analyzer/profile/blocks.h"
#include "analyzer/profile/columns.h"
#include "analyzer/profile/places.h"

static uint32_t counted_metric(struct builder *builder, const char *name)
{
    struct metric metric = metric_named(name);
    metric.source = METRIC_COUNTED;
    metric.lacks_callers = true;
    return builder_metric(builder, metric, 0);
}

static uint32_t number_for(struct builder *builder, uint64_t a, uint64_t b)
{
    struct pair_map *copies = &builder->blocks.copies;
    return pair_map_intern(copies, a, b, copies->count);
}

// A number for the place's line in its copy of the function.
static uint32_t line_copy_of(struct builder *builder, struct place place)
{
    uint32_t copy = number_for(builder, ~(uint64_t)place.module, place.symbol ? place.symbol->start : 0);
    for (uint32_t depth = 0; depth < place.frames.count; depth++) {
        struct frame frame = place_frame(builder, place, depth);
        copy = number_for(builder, (uint64_t)copy << 32 | frame.function,
                          number_for(builder, (uintptr_t)frame.file, UINT64_C(1) << 63 | frame.line));
    }
    return copy;
}

// Each copy of an inlined function is taken to be entered as often as the first of its blocks that is seen.
static void add_inlinings(struct builder *builder, struct place place, uint64_t executions)
{
    struct profile *profile = builder->profile;
    for (uint32_t depth = 1; depth < place.frames.count; depth++) {
        struct frame caller = place_frame(builder, place, depth - 1);
        uint32_t callee = place_frame(builder, place, depth).function, fresh = profile->inlinings.count;
        if (pair_map_intern(&builder->blocks.inlinings, (uint64_t)caller.function << 32 | callee, caller.line,
                            fresh) == fresh)
            ARRAY_PUSH(profile->inlinings, (struct profile_arc){caller.function, callee, caller.file,
                                                                caller.line, executions, caller.address});
    }
}

static void add_executions(struct builder *builder, struct place place, const struct gmon_counted_block *row)
{
    struct block_tally *tally = &builder->blocks;
    uint32_t index = pair_map_intern(&tally->by_address, place.module, row->start.offset, tally->all.count);
    if (index == tally->all.count) {
        struct frame frame = place_innermost(builder, place);
        ARRAY_PUSH(tally->all, (struct tallied_block){{row->start.offset, place.module, 0},
                                                      {frame.function, frame.line, frame.file, 0},
                                                      .line_copy = line_copy_of(builder, place)});
    }
    struct tallied_block *block = &tally->all.items[index];
    block->block.executions = profile_count_sum(block->block.executions, row->executions);
    block->has_instructions |= row->instructions > 0;
}

static void charge(struct builder *builder, const struct gmon_counted_block *row, struct place place,
                   uint32_t metric, uint64_t amount)
{
    if (metric == PROFILE_NONE || !amount)
        return;
    struct profile_slice slice = {
        builder_node(builder, 0, place_frame(builder, place, place_owner_depth(builder, place))),
        builder->threads[row->thread], -1};
    columns_charge(builder, slice, metric, (struct cost){.amount = (double)amount});
}

static int by_start(const void *left, const void *right)
{
    const struct gmon_counted_block *a = left, *b = right;
    return COMPARE(a->start.module, b->start.module) ?: COMPARE(a->start.offset, b->start.offset);
}

// Marks each function that has blocks in `is_covered`.
static void add_rows(struct builder *builder, struct pair_map *is_covered)
{
    const struct gmon_process *process = builder->process;
    size_t size = process->counted_block_count * sizeof *process->counted_blocks;
    AUTO_FREE struct gmon_counted_block *rows = xmemdup(process->counted_blocks, size, size);
    qsort(rows, process->counted_block_count, sizeof *rows, by_start);
    uint32_t instructions = counted_metric(builder, "instructions"), flops = counted_metric(builder, "flops");
    SLICE_EACH (row, rows, process->counted_block_count) {
        if (!builder->wanted_threads[row->thread])
            continue;
        struct place place = place_of(builder, row->start, 0);
        pair_map_intern(is_covered, place_function(builder, place), 0, 0);
        add_executions(builder, place, row);
        if (row->executions)
            add_inlinings(builder, place, row->executions);
        charge(builder, row, place, instructions, row->instructions);
        charge(builder, row, place, flops, row->flops);
        if (row->uncounted)
            builder_warn(builder,
                         "%s has inline assembly with branches or calls, whose instructions are not counted.",
                         builder->profile->functions.items[place_innermost(builder, place).function].name);
    }
}

static double covered_ns(struct builder *builder, const struct pair_map *is_covered)
{
    const struct gmon_process *process = builder->process;
    double ns = 0;
    SLICE_EACH (sample, process->samples, process->sample_count) {
        const struct gmon_node *node = &process->nodes[sample->node];
        if (!builder->wanted_threads[sample->thread] || !node->address.module)
            continue;
        uint32_t function = place_function(builder, place_of(builder, node->address, 0));
        if (process->counted_block_count ? pair_map_find(is_covered, function, 0) != PAIR_MAP_ABSENT
                                         : builder->profile->functions.items[function].counted)
            ns += (double)sample->user_ns + (double)sample->system_ns;
    }
    return ns;
}

void blocks_add_process(struct builder *builder)
{
    if (!(builder->process->flags & GMON_PROCESS_BLOCKS))
        return;
    struct pair_map is_covered = {0};
    if (builder->process->counted_block_count)
        add_rows(builder, &is_covered);
    builder->profile->is_instrumented = true;
    builder->profile->instrumented_ns += covered_ns(builder, &is_covered);
    pair_map_free(&is_covered);
}

static int by_line(const void *left, const void *right)
{
    const struct profile_line *a = left, *b = right;
    return COMPARE(a->function, b->function) ?: COMPARE((uintptr_t)a->file, (uintptr_t)b->file)
                                             ?: COMPARE(a->line, b->line);
}

static int by_line_then_copy(const void *left, const void *right)
{
    const struct tallied_block *a = left, *b = right;
    return by_line(&a->line, &b->line) ?: COMPARE(a->line_copy, b->line_copy);
}

// A line has run as often as its busiest block, in each copy.
static void sum_lines(struct builder *builder)
{
    struct profile *profile = builder->profile;
    ARRAY_SORT(builder->blocks.all, by_line_then_copy);
    const struct tallied_block *last = NULL;
    uint64_t most = 0;
    ARRAY_EACH (block, builder->blocks.all) {
        if (!block->line.file || !block->line.line || (block->block.executions && !block->has_instructions))
            continue;
        if (!last || by_line(&last->line, &block->line))
            ARRAY_PUSH(profile->lines, block->line);
        if (!last || by_line_then_copy(last, block))
            most = 0;
        uint64_t *sum = &profile->lines.items[profile->lines.count - 1].executions;
        *sum = profile_count_sum(*sum, MAX(block->block.executions, most) - most);
        most = MAX(block->block.executions, most);
        last = block;
    }
}

static int by_address(const void *left, const void *right)
{
    const struct profile_block *a = left, *b = right;
    return COMPARE(a->module, b->module) ?: COMPARE(a->address, b->address);
}

static void warn(struct builder *builder)
{
    if (builder->process_flags & GMON_PROCESS_BLOCKS_LOST) {
        builder->profile->gaps |= PROFILE_LOST_RECORDS;
        builder_warn(builder,
                     "Some counts of instrumented code were lost, so they may be too low: memory ran "
                     "out, or the system forbids changing code, which threads need.");
    }
    if (builder->process_flags & GMON_PROCESS_BLOCKS_ATOMIC)
        builder_warn(builder, "Threads had to share the counters of some instrumented code. Its counts are "
                              "exact, but all go to the first thread, and its times are too high. Load "
                              "instrumented libraries before starting threads.");
}

void blocks_finish(struct builder *builder)
{
    struct profile *profile = builder->profile;
    ARRAY_EACH (block, builder->blocks.all)
        ARRAY_PUSH(profile->blocks, block->block);
    ARRAY_SORT(profile->blocks, by_address);
    sum_lines(builder);
    warn(builder);
}

const struct profile_line *profile_line_at(const struct profile *profile, uint32_t function, const char *file,
                                           uint32_t line)
{
    struct profile_line key = {function, line, file, 0};
    return profile->lines.count
               ? bsearch(&key, profile->lines.items, profile->lines.count, sizeof key, by_line)
               : NULL;
}

const struct profile_block *profile_block_at(const struct profile *profile, uint32_t module, uint64_t address)
{
    struct profile_block key = {address, module, 0};
    size_t low = 0;
    for (size_t high = profile->blocks.count; low < high;) {
        size_t middle = low + (high - low) / 2;
        if (by_address(&profile->blocks.items[middle], &key) <= 0)
            low = middle + 1;
        else
            high = middle;
    }
    return low && profile->blocks.items[low - 1].module == module ? &profile->blocks.items[low - 1] : NULL;
}
