#include "gmon/write.h"

#include <string.h>

static void store(uint8_t *bytes, uint64_t value, unsigned size)
{
    for (unsigned i = 0; i < size; i++)
        bytes[i] = (uint8_t)(value >> (8 * i));
}

static void put_fixed(struct buffer *out, uint64_t value, unsigned size)
{
    uint8_t *bytes = buffer_extend(out, size);
    if (bytes)
        store(bytes, value, size);
}

static void put_arc_record(struct buffer *out, uint64_t from, uint64_t to, uint32_t count)
{
    put_fixed(out, GMON_TAG_ARC, 1);
    put_fixed(out, from, 8);
    put_fixed(out, to, 8);
    put_fixed(out, count, 4);
}

void gmon_put_header(struct buffer *out, uint64_t run_id)
{
    buffer_append(out, GMON_HPROF_MAGIC, GMON_HPROF_MAGIC_SIZE);
    put_fixed(out, run_id, 8);
}

size_t gmon_begin_segment(struct buffer *out, uint64_t key)
{
    put_arc_record(out, GMON_CARRIER_SEGMENT, key, 0);
    return out->size;
}

void gmon_end_segment(struct buffer *out, size_t begun)
{
    if (out->size - begun > UINT32_MAX)
        out->failed = true;
    if (!out->failed)
        store(out->data + begun - 4, out->size - begun, 4);
}

void gmon_put_histogram(struct buffer *out, const struct gmon_histogram *histogram)
{
    put_fixed(out, GMON_TAG_HISTOGRAM, 1);
    put_fixed(out, histogram->low, 8);
    put_fixed(out, histogram->high, 8);
    put_fixed(out, histogram->bin_count, 4);
    put_fixed(out, histogram->rate, 4);
    buffer_append(out, histogram->unit, sizeof histogram->unit - 1);
    buffer_append(out, &histogram->abbreviation, 1);
    uint8_t *bins = buffer_extend(out, 2 * (size_t)histogram->bin_count);
    for (size_t i = 0; bins && i < histogram->bin_count; i++)
        store(bins + 2 * i, histogram->bins[i], 2);
}

void gmon_put_classic_arc(struct buffer *out, const struct gmon_classic_arc *arc)
{
    uint64_t left = arc->count;
    do {
        uint32_t part = left < UINT32_MAX ? (uint32_t)left : UINT32_MAX;
        put_arc_record(out, arc->from, arc->to, part);
        left -= part;
    } while (left && !out->failed);
}

void gmon_put_chunk(struct buffer *out, enum gmon_chunk_kind kind, unsigned flags, const void *data,
                    size_t size)
{
    uint64_t head = kind | GMON_CHUNK_VERSION << 8 | flags << 16 | (uint64_t)size << 32;
    put_arc_record(out, GMON_CARRIER_HEAD, head, gmon_crc32(0, data, size));
    for (size_t done = 0; done < size; done += GMON_CARRIER_PAYLOAD) {
        uint8_t record[GMON_CARRIER_SIZE] = {GMON_TAG_ARC};
        size_t part = size - done < GMON_CARRIER_PAYLOAD ? size - done : GMON_CARRIER_PAYLOAD;
        store(record + 1, GMON_CARRIER_DATA, 8);
        memcpy(record + 9, (const uint8_t *)data + done, part);
        buffer_append(out, record, sizeof record);
    }
}

void gmon_put_varint(struct buffer *chunk, uint64_t value)
{
    for (; value >= 0x80; value >>= 7)
        put_fixed(chunk, value | 0x80, 1);
    put_fixed(chunk, value, 1);
}

#define PUT_VARINTS(chunk, ...)                                     \
    do {                                                            \
        const uint64_t values[] = {__VA_ARGS__};                    \
        for (size_t i = 0; i < sizeof values / sizeof *values; i++) \
            gmon_put_varint(chunk, values[i]);                      \
    } while (0)

static void put_bytes(struct buffer *chunk, const void *bytes, size_t size)
{
    gmon_put_varint(chunk, size);
    buffer_append(chunk, bytes, size);
}

static void put_string(struct buffer *chunk, const char *text)
{
    put_bytes(chunk, text, text ? strlen(text) : 0);
}

static void put_address(struct buffer *chunk, struct gmon_address address)
{
    PUT_VARINTS(chunk, address.module, address.offset);
}

void gmon_put_table(struct buffer *chunk, enum gmon_chunk_kind kind, size_t rows)
{
    static const uint8_t fields[] = {
        [GMON_CHUNK_MODULES] = GMON_MODULE_FIELDS,  [GMON_CHUNK_PROCESS] = GMON_PROCESS_FIELDS,
        [GMON_CHUNK_THREADS] = GMON_THREAD_FIELDS,  [GMON_CHUNK_ARCS] = GMON_ARC_FIELDS,
        [GMON_CHUNK_NODES] = GMON_NODE_FIELDS,      [GMON_CHUNK_SAMPLES] = GMON_SAMPLE_FIELDS,
        [GMON_CHUNK_SYMBOLS] = GMON_SYMBOL_FIELDS,  [GMON_CHUNK_LOCATIONS] = GMON_LOCATION_FIELDS,
        [GMON_CHUNK_OUTCOME] = GMON_OUTCOME_FIELDS, [GMON_CHUNK_SETTING] = GMON_SETTING_FIELDS,
        [GMON_CHUNK_EVENTS] = GMON_EVENT_FIELDS,    [GMON_CHUNK_COUNTS] = GMON_COUNT_FIELDS,
        [GMON_CHUNK_TIMELINE] = GMON_MOMENT_FIELDS, [GMON_CHUNK_REGIONS] = GMON_REGION_FIELDS,
        [GMON_CHUNK_NOTES] = GMON_NOTE_FIELDS,
    };
    PUT_VARINTS(chunk, rows, fields[kind]);
}

void gmon_put_module(struct buffer *chunk, const struct gmon_module *module)
{
    put_string(chunk, module->path);
    put_bytes(chunk, module->build_id, module->build_id_size);
    gmon_put_varint(chunk, module->flags);
}

void gmon_put_process(struct buffer *chunk, const struct gmon_process *process)
{
    put_bytes(chunk, process->command, process->command_size);
    put_string(chunk, process->host);
    PUT_VARINTS(chunk, process->pid, process->parent_key, (uint64_t)((int64_t)process->rank + 1),
                process->start_ns, process->elapsed_ns, process->cpu_ns, process->helper_ns,
                process->frequency, process->flags, process->forks, process->ending, process->ending_code,
                process->ending_node, process->lost_calls, process->lost_samples, process->memory_bytes);
}

void gmon_put_thread(struct buffer *chunk, const struct gmon_thread *thread)
{
    put_string(chunk, thread->name);
    put_address(chunk, thread->start_routine);
    PUT_VARINTS(chunk, thread->tid, thread->thread_count, thread->clock, thread->start_ns, thread->elapsed_ns,
                thread->cpu_ns, thread->own_ns, thread->unsampled_ns);
}

void gmon_put_arc(struct buffer *chunk, const struct gmon_arc *arc)
{
    gmon_put_varint(chunk, arc->thread);
    put_address(chunk, arc->site);
    put_address(chunk, arc->hook);
    put_address(chunk, arc->function);
    gmon_put_varint(chunk, arc->count);
}

void gmon_put_node(struct buffer *chunk, uint32_t number, const struct gmon_node *node)
{
    PUT_VARINTS(chunk, number - node->parent, node->kind);
    put_address(chunk, node->address);
}

void gmon_put_sample(struct buffer *chunk, const struct gmon_sample *sample)
{
    PUT_VARINTS(chunk, sample->thread, sample->node, sample->count, sample->user_ns, sample->system_ns);
}

void gmon_put_symbol(struct buffer *chunk, const struct gmon_symbol *symbol)
{
    put_address(chunk, symbol->start);
    gmon_put_varint(chunk, symbol->size);
    put_string(chunk, symbol->name);
    gmon_put_varint(chunk, symbol->flags);
}

void gmon_put_location(struct buffer *chunk, const struct gmon_location *location)
{
    put_address(chunk, location->address);
    put_string(chunk, location->function);
    put_string(chunk, location->file);
    gmon_put_varint(chunk, location->line);
    put_string(chunk, location->function_file);
    gmon_put_varint(chunk, location->function_line);
}

void gmon_put_event(struct buffer *chunk, const struct gmon_event *event)
{
    put_string(chunk, event->name);
    put_string(chunk, event->refusal);
    PUT_VARINTS(chunk, event->flags, event->period, event->lost_samples, event->throttles, event->enabled_ns,
                event->running_ns);
}

void gmon_put_count(struct buffer *chunk, const struct gmon_count *count)
{
    PUT_VARINTS(chunk, count->thread, count->node, count->event, count->samples, count->count);
}

void gmon_put_moment(struct buffer *chunk, const struct gmon_moment *moment)
{
    PUT_VARINTS(chunk, moment->thread, moment->tid, (uint32_t)moment->cpu + 1, (uint32_t)moment->event + 1,
                moment->node, moment->time_ns, moment->period);
}

void gmon_put_region(struct buffer *chunk, const struct gmon_region *region)
{
    put_string(chunk, region->name);
    PUT_VARINTS(chunk, region->entries, region->elapsed_ns);
}

void gmon_put_note(struct buffer *chunk, const struct gmon_note *note)
{
    put_string(chunk, note->name);
    put_string(chunk, note->text);
}

void gmon_put_setting(struct buffer *chunk, const struct gmon_setting *setting)
{
    gmon_put_varint(chunk, setting->run);
    put_string(chunk, setting->producer);
    put_string(chunk, setting->inlined);
    put_string(chunk, setting->processor);
    gmon_put_varint(chunk, setting->timeout_ms);
}

void gmon_put_outcome(struct buffer *chunk, const struct gmon_outcome *outcome)
{
    PUT_VARINTS(chunk, outcome->pid, outcome->ending, outcome->ending_code, outcome->elapsed_ns,
                outcome->process_count);
}

#define CRC_BIT(c) ((c) >> 1 ^ ((c)&1 ? 0xedb88320u : 0))
#define CRC_NIBBLE(n) CRC_BIT(CRC_BIT(CRC_BIT(CRC_BIT(n##u))))

uint32_t gmon_crc32(uint32_t crc, const void *data, size_t size)
{
    static const uint32_t table[16] = {
        CRC_NIBBLE(0),  CRC_NIBBLE(1),  CRC_NIBBLE(2),  CRC_NIBBLE(3),  CRC_NIBBLE(4),  CRC_NIBBLE(5),
        CRC_NIBBLE(6),  CRC_NIBBLE(7),  CRC_NIBBLE(8),  CRC_NIBBLE(9),  CRC_NIBBLE(10), CRC_NIBBLE(11),
        CRC_NIBBLE(12), CRC_NIBBLE(13), CRC_NIBBLE(14), CRC_NIBBLE(15),
    };
    crc = ~crc;
    for (size_t i = 0; i < size; i++) {
        crc ^= ((const uint8_t *)data)[i];
        crc = crc >> 4 ^ table[crc & 15];
        crc = crc >> 4 ^ table[crc & 15];
    }
    return ~crc;
}
