// read_tables.c: the rows of each kind of chunk. A table is read twice: first to check all of it, keeping
// nothing, and then to keep it. So a damaged table costs no memory and leaves nothing half done.
#include "gmon/decoder.h"

#include <stdlib.h>
#include <string.h>

struct table {
    struct cursor in;
    struct decoder *decoder;
    const struct gmon_process *process; // Holds the earlier tables.
    bool keeping;
    uint64_t row_count, extra_fields;
    size_t number; // Of the current row, from 1.
};

union row {
    struct gmon_module module;
    struct gmon_process process;
    struct gmon_thread thread;
    struct gmon_arc arc;
    struct gmon_node node;
    struct gmon_sample sample;
    struct gmon_symbol symbol;
    struct gmon_location location;
    struct gmon_outcome outcome;
    struct gmon_setting setting;
    struct gmon_event event;
    struct gmon_count count;
    struct gmon_moment moment;
    struct gmon_region region;
    struct gmon_note note;
};

static uint64_t take_u64(struct table *table)
{
    return cursor_varint(&table->in);
}

static uint32_t take_below(struct table *table, uint64_t bound)
{
    uint64_t value = take_u64(table);
    table->in.failed |= value >= bound;
    return (uint32_t)value;
}

static uint32_t take_u32(struct table *table)
{
    return take_below(table, UINT64_C(1) << 32);
}

static void *take_bytes(struct table *table, size_t *size)
{
    *size = take_u64(table);
    const uint8_t *bytes = cursor_take(&table->in, *size);
    void *copy = bytes && table->keeping ? decoder_allocate(table->decoder, *size + 1, 1) : NULL;
    return copy ? memcpy(copy, bytes, *size) : NULL;
}

static char *take_string(struct table *table)
{
    size_t size;
    return take_bytes(table, &size);
}

static struct gmon_address take_address(struct table *table)
{
    uint32_t module = take_below(table, table->process->module_count);
    return (struct gmon_address){module, take_u64(table)};
}

static void take_module(struct table *table, void *row)
{
    struct gmon_module *module = row;
    module->path = take_string(table);
    module->build_id = take_bytes(table, &module->build_id_size);
    module->flags = take_u32(table);
}

static void take_process(struct table *table, void *row)
{
    struct gmon_process *process = row;
    process->command = take_bytes(table, &process->command_size);
    if (process->command && process->command_size && process->command[process->command_size - 1])
        process->command_size++;
    process->host = take_string(table);
    process->pid = take_u32(table);
    process->parent_key = take_u64(table);
    process->rank = (int32_t)(take_below(table, UINT64_C(1) << 31) - 1);
    process->start_ns = take_u64(table);
    process->elapsed_ns = take_u64(table);
    process->cpu_ns = take_u64(table);
    process->helper_ns = take_u64(table);
    process->frequency = take_u32(table);
    process->flags = take_u32(table);
    process->forks = take_u64(table);
    process->ending = take_below(table, GMON_ENDED + 1);
    process->ending_code = take_u32(table);
    process->ending_node = take_u32(table);
    process->lost_calls = take_u64(table);
    process->lost_samples = take_u64(table);
    process->memory_bytes = take_u64(table);
}

static void take_thread(struct table *table, void *row)
{
    struct gmon_thread *thread = row;
    thread->name = take_string(table);
    thread->start_routine = take_address(table);
    thread->tid = take_u32(table);
    thread->thread_count = take_u64(table);
    thread->clock = take_below(table, GMON_CLOCK_TIMER + 1);
    thread->start_ns = take_u64(table);
    thread->elapsed_ns = take_u64(table);
    thread->cpu_ns = take_u64(table);
    thread->own_ns = take_u64(table);
    thread->unsampled_ns = take_u64(table);
}

static void take_arc(struct table *table, void *row)
{
    struct gmon_arc *arc = row;
    arc->thread = take_below(table, table->process->thread_count);
    arc->site = take_address(table);
    arc->hook = take_address(table);
    arc->function = take_address(table);
    arc->count = take_u64(table);
}

static void take_node(struct table *table, void *row)
{
    struct gmon_node *node = row;
    uint32_t distance = take_below(table, table->number + 1);
    table->in.failed |= distance == 0;
    node->parent = (uint32_t)table->number - distance;
    node->kind = take_below(table, GMON_NODE_REGION + 1);
    node->address = take_address(table);
    table->in.failed |= node->kind == GMON_NODE_REGION &&
                        (node->address.module || node->address.offset >= table->process->region_count);
}

static void take_sample(struct table *table, void *row)
{
    struct gmon_sample *sample = row;
    sample->thread = take_below(table, table->process->thread_count);
    sample->node = take_below(table, table->process->node_count);
    sample->count = take_u64(table);
    sample->user_ns = take_u64(table);
    sample->system_ns = take_u64(table);
}

static void take_symbol(struct table *table, void *row)
{
    struct gmon_symbol *symbol = row;
    symbol->start = take_address(table);
    symbol->size = take_u64(table);
    table->in.failed |= symbol->size > UINT64_MAX - symbol->start.offset;
    symbol->name = take_string(table);
    symbol->flags = take_u32(table);
}

static void take_location(struct table *table, void *row)
{
    struct gmon_location *location = row;
    location->address = take_address(table);
    location->function = take_string(table);
    location->file = take_string(table);
    location->line = take_u32(table);
    location->function_file = take_string(table);
    location->function_line = take_u32(table);
}

static void take_outcome(struct table *table, void *row)
{
    struct gmon_outcome *outcome = row;
    outcome->pid = take_u32(table);
    outcome->ending = take_below(table, GMON_CLEANED_UP + 1);
    outcome->ending_code = take_u32(table);
    outcome->elapsed_ns = take_u64(table);
    outcome->process_count = take_u64(table);
}

static void take_event(struct table *table, void *row)
{
    struct gmon_event *event = row;
    event->name = take_string(table);
    event->refusal = take_string(table);
    event->flags = take_u32(table);
    event->period = take_u64(table);
    event->lost_samples = take_u64(table);
    event->throttles = take_u64(table);
    event->enabled_ns = take_u64(table);
    event->running_ns = take_u64(table);
}

static void take_count(struct table *table, void *row)
{
    struct gmon_count *count = row;
    count->thread = take_below(table, table->process->thread_count);
    count->node = take_below(table, table->process->node_count);
    count->event = take_below(table, table->process->event_count);
    count->samples = take_u64(table);
    count->count = take_u64(table);
}

static void take_moment(struct table *table, void *row)
{
    struct gmon_moment *moment = row;
    moment->thread = take_below(table, table->process->thread_count);
    moment->tid = take_u32(table);
    moment->cpu = (int32_t)(take_below(table, UINT64_C(1) << 31) - 1);
    moment->event = (int32_t)(take_below(table, table->process->event_count + 1) - 1);
    moment->node = take_below(table, table->process->node_count);
    moment->time_ns = take_u64(table);
    moment->period = take_u64(table);
}

static void take_region(struct table *table, void *row)
{
    struct gmon_region *region = row;
    region->name = take_string(table);
    region->entries = take_u64(table);
    region->elapsed_ns = take_u64(table);
}

static void take_note(struct table *table, void *row)
{
    struct gmon_note *note = row;
    note->name = take_string(table);
    note->text = take_string(table);
}

static void take_setting(struct table *table, void *row)
{
    struct gmon_setting *setting = row;
    setting->run = take_u64(table);
    setting->producer = take_string(table);
    setting->inlined = take_string(table);
    setting->processor = take_string(table);
    setting->timeout_ms = take_u64(table);
}

static const struct table_kind {
    const char *name;
    unsigned fields;
    size_t row_size; // 0 for a table of exactly one row.
    void (*take_row)(struct table *table, void *row);
} kinds[] = {
    [GMON_CHUNK_MODULES] = {"modules", GMON_MODULE_FIELDS, sizeof(struct gmon_module), take_module},
    [GMON_CHUNK_PROCESS] = {"process", GMON_PROCESS_FIELDS, 0, take_process},
    [GMON_CHUNK_THREADS] = {"threads", GMON_THREAD_FIELDS, sizeof(struct gmon_thread), take_thread},
    [GMON_CHUNK_ARCS] = {"arcs", GMON_ARC_FIELDS, sizeof(struct gmon_arc), take_arc},
    [GMON_CHUNK_NODES] = {"nodes", GMON_NODE_FIELDS, sizeof(struct gmon_node), take_node},
    [GMON_CHUNK_SAMPLES] = {"samples", GMON_SAMPLE_FIELDS, sizeof(struct gmon_sample), take_sample},
    [GMON_CHUNK_SYMBOLS] = {"symbols", GMON_SYMBOL_FIELDS, sizeof(struct gmon_symbol), take_symbol},
    [GMON_CHUNK_LOCATIONS] = {"locations", GMON_LOCATION_FIELDS, sizeof(struct gmon_location), take_location},
    [GMON_CHUNK_OUTCOME] = {"outcome", GMON_OUTCOME_FIELDS, 0, take_outcome},
    [GMON_CHUNK_EVENTS] = {"events", GMON_EVENT_FIELDS, sizeof(struct gmon_event), take_event},
    [GMON_CHUNK_COUNTS] = {"counts", GMON_COUNT_FIELDS, sizeof(struct gmon_count), take_count},
    [GMON_CHUNK_TIMELINE] = {"timeline", GMON_MOMENT_FIELDS, sizeof(struct gmon_moment), take_moment},
    [GMON_CHUNK_REGIONS] = {"regions", GMON_REGION_FIELDS, sizeof(struct gmon_region), take_region},
    [GMON_CHUNK_NOTES] = {"notes", GMON_NOTE_FIELDS, sizeof(struct gmon_note), take_note},
    [GMON_CHUNK_SETTING] = {"setting", GMON_SETTING_FIELDS, 0, take_setting},
};

bool decode_knows_table(unsigned kind)
{
    return kind < sizeof kinds / sizeof *kinds && kinds[kind].name;
}

// With a stride of 0 every row lands in the same place. Returns whether the rows fill the table exactly.
static bool take_rows(struct table table, const struct table_kind *kind, void *rows, size_t stride)
{
    for (table.number = 1; table.number <= table.row_count && !table.in.failed; table.number++) {
        kind->take_row(&table, (char *)rows + (table.number - 1) * stride);
        for (uint64_t i = 0; i < table.extra_fields && !table.in.failed; i++)
            take_u64(&table);
    }
    return !table.in.failed && cursor_left(&table.in) == 0;
}

// Puts `blank` zeroed rows first.
static void *keep_rows(struct table table, const struct table_kind *kind, size_t blank, size_t *count)
{
    char *rows = decoder_allocate(table.decoder, blank + table.row_count, kind->row_size);
    if (rows) {
        take_rows(table, kind, rows + blank * kind->row_size, kind->row_size);
        *count = blank + table.row_count;
    }
    return rows;
}

static void check_depth(struct decoder *decoder, const struct gmon_process *process)
{
    uint32_t *depths = decoder_allocate(decoder, process->node_count, sizeof *depths);
    for (size_t i = 1; i < process->node_count && depths && !decoder->refused; i++) {
        depths[i] = depths[process->nodes[i].parent] + 1;
        if (depths[i] > GMON_LIMIT_DEPTH)
            decoder_refuse(decoder, "a stack is deeper than the limit of %d frames", GMON_LIMIT_DEPTH);
    }
    free(depths);
}

static void keep_table(struct table table, enum gmon_chunk_kind number, struct gmon_process *process)
{
    const struct table_kind *kind = &kinds[number];
    table.keeping = true;
    switch (number) {
    case GMON_CHUNK_MODULES:
        process->modules = keep_rows(table, kind, 1, &process->module_count);
        break;
    case GMON_CHUNK_PROCESS:
        take_rows(table, kind, process, 0);
        break;
    case GMON_CHUNK_THREADS:
        process->threads = keep_rows(table, kind, 0, &process->thread_count);
        break;
    case GMON_CHUNK_ARCS:
        process->arcs = keep_rows(table, kind, 0, &process->arc_count);
        break;
    case GMON_CHUNK_NODES:
        process->nodes = keep_rows(table, kind, 1, &process->node_count);
        check_depth(table.decoder, process);
        break;
    case GMON_CHUNK_SAMPLES:
        process->samples = keep_rows(table, kind, 0, &process->sample_count);
        break;
    case GMON_CHUNK_SYMBOLS:
        process->symbols = keep_rows(table, kind, 0, &process->symbol_count);
        break;
    case GMON_CHUNK_LOCATIONS:
        process->locations = keep_rows(table, kind, 0, &process->location_count);
        break;
    case GMON_CHUNK_EVENTS:
        process->events = keep_rows(table, kind, 0, &process->event_count);
        break;
    case GMON_CHUNK_COUNTS:
        process->counts = keep_rows(table, kind, 0, &process->count_count);
        break;
    case GMON_CHUNK_TIMELINE:
        process->moments = keep_rows(table, kind, 0, &process->moment_count);
        break;
    case GMON_CHUNK_REGIONS:
        process->regions = keep_rows(table, kind, 0, &process->region_count);
        break;
    case GMON_CHUNK_NOTES:
        process->notes = keep_rows(table, kind, 0, &process->note_count);
        break;
    case GMON_CHUNK_SETTING:
        take_rows(table, kind, &process->setting, 0);
        break;
    case GMON_CHUNK_OUTCOME:
        take_rows(table, kind, &table.decoder->file->outcome, 0);
        break;
    }
}

bool decode_table(struct decoder *decoder, enum gmon_chunk_kind kind, struct cursor in,
                  struct gmon_process *process)
{
    const struct table_kind *known = &kinds[kind];
    struct table table = {.in = in, .decoder = decoder, .process = process};
    table.row_count = take_u64(&table);
    uint64_t fields = take_u64(&table);
    table.extra_fields = fields - known->fields;
    if (table.row_count > GMON_LIMIT_ROWS - decoder->row_count)
        return decoder_refuse(decoder, "the tables pass the limit of %d rows", GMON_LIMIT_ROWS);
    union row scratch;
    if (fields < known->fields || (!known->row_size && table.row_count != 1) ||
        !take_rows(table, known, &scratch, 0))
        return decoder_damage(decoder, "the %s table is malformed", known->name);
    decoder->row_count += table.row_count;
    decoder->file->has_newer_parts |= table.extra_fields > 0;
    keep_table(table, kind, process);
    return !decoder->refused;
}

void gmon_process_free(struct gmon_process *process)
{
    for (size_t i = 1; i < process->module_count; i++) {
        free(process->modules[i].path);
        free(process->modules[i].build_id);
    }
    for (size_t i = 0; i < process->thread_count; i++)
        free(process->threads[i].name);
    for (size_t i = 0; i < process->symbol_count; i++)
        free(process->symbols[i].name);
    for (size_t i = 0; i < process->location_count; i++) {
        free(process->locations[i].function);
        free(process->locations[i].file);
        free(process->locations[i].function_file);
    }
    for (size_t i = 0; i < process->event_count; i++) {
        free(process->events[i].name);
        free(process->events[i].refusal);
    }
    for (size_t i = 0; i < process->region_count; i++)
        free(process->regions[i].name);
    for (size_t i = 0; i < process->note_count; i++) {
        free(process->notes[i].name);
        free(process->notes[i].text);
    }
    free(process->setting.producer);
    free(process->setting.inlined);
    free(process->setting.processor);
    void *arrays[] = {process->command,   process->host,   process->modules, process->threads,
                      process->arcs,      process->nodes,  process->samples, process->symbols,
                      process->locations, process->events, process->counts,  process->moments,
                      process->regions,   process->notes};
    for (size_t i = 0; i < sizeof arrays / sizeof *arrays; i++)
        free(arrays[i]);
}
