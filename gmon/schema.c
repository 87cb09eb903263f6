#include "gmon/schema.h"

// Each takes the name of a struct of file.h, without its prefix, and one of its members.
#define FIELD(kind, row, member, ...)                                             \
    {                                                                             \
        .type = GMON_FIELD_##kind, .offset = offsetof(struct gmon_##row, member), \
        .size = sizeof(__typeof__(((struct gmon_##row *)0)->member)), __VA_ARGS__ \
    }
#define NUMBER(row, member) FIELD(NUMBER, row, member)
#define LATER_NUMBER(row, member) FIELD(NUMBER, row, member, .is_later = true)
#define ENUM(row, member, last) FIELD(NUMBER, row, member, .limit = (last) + 1)
#define INDEX(row, member, count) FIELD(NUMBER, row, member, .count_offset = IN_PROCESS(count))
#define OR_NONE(row, member) FIELD(OR_NONE, row, member)
#define INDEX_OR_NONE(row, member, count) FIELD(OR_NONE, row, member, .count_offset = IN_PROCESS(count))
#define PARENT(row, member) FIELD(PARENT, row, member)
#define ADDRESS(row, member) FIELD(ADDRESS, row, member)
#define STRING(row, member) FIELD(STRING, row, member)
#define BYTES(row, member, size) FIELD(BYTES, row, member, .size_offset = offsetof(struct gmon_##row, size))

#define IN_PROCESS(member) offsetof(struct gmon_process, member)
#define FIELDS(row) .fields = row##_fields, .field_count = sizeof row##_fields / sizeof *row##_fields
// For a table that stands in the members ROWs and ROW_count of struct gmon_process.
#define ROWS(row) IN_PROCESS(row##s), IN_PROCESS(row##_count), sizeof(struct gmon_##row), FIELDS(row)

// One field a line, in the order of the file.
// clang-format off
static const struct gmon_field module_fields[] = {
    STRING(module, path),
    BYTES(module, build_id, build_id_size),
    NUMBER(module, flags),
};

static const struct gmon_field process_fields[] = {
    BYTES(process, command, command_size),
    STRING(process, host),
    NUMBER(process, pid),
    NUMBER(process, parent_key),
    OR_NONE(process, rank),
    NUMBER(process, start_ns),
    NUMBER(process, elapsed_ns),
    NUMBER(process, cpu_ns),
    NUMBER(process, helper_ns),
    NUMBER(process, frequency),
    NUMBER(process, flags),
    NUMBER(process, forks),
    ENUM(process, ending, GMON_ENDED),
    NUMBER(process, ending_code),
    NUMBER(process, ending_node),
    NUMBER(process, lost_calls),
    NUMBER(process, lost_samples),
    NUMBER(process, memory_bytes),
    LATER_NUMBER(process, early_ns),
    LATER_NUMBER(process, end_clock_ns),
    LATER_NUMBER(process, rank_count),
    LATER_NUMBER(process, resident_bytes),
};

static const struct gmon_field thread_fields[] = {
    STRING(thread, name),
    ADDRESS(thread, start_routine),
    NUMBER(thread, tid),
    NUMBER(thread, thread_count),
    ENUM(thread, clock, GMON_CLOCK_TIMER),
    NUMBER(thread, start_ns),
    NUMBER(thread, elapsed_ns),
    NUMBER(thread, cpu_ns),
    NUMBER(thread, own_ns),
    NUMBER(thread, unsampled_ns),
    LATER_NUMBER(thread, queued_ns),
};

static const struct gmon_field arc_fields[] = {
    INDEX(arc, thread, thread_count),
    ADDRESS(arc, site),
    ADDRESS(arc, hook),
    ADDRESS(arc, function),
    NUMBER(arc, count),
};

static const struct gmon_field region_fields[] = {
    STRING(region, name),
    NUMBER(region, entries),
    NUMBER(region, elapsed_ns),
};

static const struct gmon_field node_fields[] = {
    PARENT(node, parent),
    ENUM(node, kind, GMON_NODE_REGION),
    ADDRESS(node, address),
};

static const struct gmon_field sample_fields[] = {
    INDEX(sample, thread, thread_count),
    INDEX(sample, node, node_count),
    NUMBER(sample, count),
    NUMBER(sample, user_ns),
    NUMBER(sample, system_ns),
};

static const struct gmon_field symbol_fields[] = {
    ADDRESS(symbol, start),
    NUMBER(symbol, size),
    STRING(symbol, name),
    NUMBER(symbol, flags),
};

static const struct gmon_field event_fields[] = {
    STRING(event, name),
    STRING(event, refusal),
    NUMBER(event, flags),
    NUMBER(event, period),
    NUMBER(event, lost_samples),
    NUMBER(event, throttles),
    NUMBER(event, enabled_ns),
    NUMBER(event, running_ns),
};

static const struct gmon_field count_fields[] = {
    INDEX(count, thread, thread_count),
    INDEX(count, node, node_count),
    INDEX(count, event, event_count),
    NUMBER(count, samples),
    NUMBER(count, count),
};

static const struct gmon_field moment_fields[] = {
    INDEX(moment, thread, thread_count),
    NUMBER(moment, tid),
    OR_NONE(moment, cpu),
    INDEX_OR_NONE(moment, event, event_count),
    INDEX(moment, node, node_count),
    NUMBER(moment, time_ns),
    NUMBER(moment, period),
};

static const struct gmon_field counted_block_fields[] = {
    INDEX(counted_block, thread, thread_count),
    ADDRESS(counted_block, start),
    NUMBER(counted_block, executions),
    NUMBER(counted_block, instructions),
    NUMBER(counted_block, flops),
    NUMBER(counted_block, uncounted),
};

static const struct gmon_field heap_level_fields[] = {
    ENUM(heap_level, step, GMON_HEAP_STEPS - 1),
    INDEX(heap_level, node, node_count),
    NUMBER(heap_level, bytes),
};

static const struct gmon_field lock_use_fields[] = {
    INDEX(lock_use, thread, thread_count),
    INDEX(lock_use, node, node_count),
    ADDRESS(lock_use, lock),
    ENUM(lock_use, role, GMON_LOCK_HELD),
    NUMBER(lock_use, ns),
};

static const struct gmon_field note_fields[] = {
    STRING(note, name),
    STRING(note, text),
};

static const struct gmon_field setting_fields[] = {
    NUMBER(setting, run),
    STRING(setting, producer),
    STRING(setting, inlined),
    STRING(setting, processor),
    NUMBER(setting, timeout_ms),
};

static const struct gmon_field location_fields[] = {
    ADDRESS(location, address),
    STRING(location, function),
    STRING(location, file),
    NUMBER(location, line),
    STRING(location, function_file),
    NUMBER(location, function_line),
};

static const struct gmon_field outcome_fields[] = {
    NUMBER(outcome, pid),
    ENUM(outcome, ending, GMON_CLEANED_UP),
    NUMBER(outcome, ending_code),
    NUMBER(outcome, elapsed_ns),
    NUMBER(outcome, process_count),
    LATER_NUMBER(outcome, cpu_ns),
    LATER_NUMBER(outcome, resident_bytes),
};
// clang-format on

const struct gmon_table gmon_tables[] = {
    {GMON_CHUNK_MODULES, "modules", ROWS(module), .blank_rows = 1},
    {GMON_CHUNK_PROCESS, "process", FIELDS(process)},
    {GMON_CHUNK_THREADS, "threads", ROWS(thread)},
    {GMON_CHUNK_ARCS, "arcs", ROWS(arc)},
    {GMON_CHUNK_REGIONS, "regions", ROWS(region), .is_optional = true},
    {GMON_CHUNK_NODES, "nodes", ROWS(node), .blank_rows = 1},
    {GMON_CHUNK_SAMPLES, "samples", ROWS(sample)},
    {GMON_CHUNK_SYMBOLS, "symbols", ROWS(symbol)},
    {GMON_CHUNK_EVENTS, "events", ROWS(event), .is_optional = true},
    {GMON_CHUNK_COUNTS, "counts", ROWS(count), .is_optional = true},
    {GMON_CHUNK_TIMELINE, "timeline", ROWS(moment), .is_optional = true},
    {GMON_CHUNK_BLOCKS, "blocks", ROWS(counted_block), .is_optional = true},
    {GMON_CHUNK_HEAP, "heap", ROWS(heap_level), .is_optional = true},
    {GMON_CHUNK_LOCKS, "locks", ROWS(lock_use), .is_optional = true},
    {GMON_CHUNK_NOTES, "notes", ROWS(note), .is_optional = true},
    {GMON_CHUNK_SETTING, "setting", IN_PROCESS(setting), FIELDS(setting), .is_optional = true},
    {GMON_CHUNK_LOCATIONS, "locations", ROWS(location), .is_optional = true},
};
const size_t gmon_table_count = sizeof gmon_tables / sizeof *gmon_tables;

const struct gmon_table *gmon_table_of(unsigned kind)
{
    static const struct gmon_table outcome = {GMON_CHUNK_OUTCOME, "outcome", FIELDS(outcome)};
    for (size_t i = 0; i < gmon_table_count; i++)
        if (gmon_tables[i].kind == kind)
            return &gmon_tables[i];
    return kind == GMON_CHUNK_OUTCOME ? &outcome : NULL;
}
