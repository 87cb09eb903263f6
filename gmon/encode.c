#include "gmon/encode.h"
#include "base/run_options.h"
#include "gmon/files.h"
#include "gmon/read.h"
#include "gmon/schema.h"
#include "gmon/write.h"

#include <stdlib.h>
#include <string.h>
#include <zlib.h>

struct encoder {
    struct buffer *out;
    struct buffer table, deflated; // Used again for every chunk.
    size_t histograms_done, arcs_done;
    bool deflates;
};

// False if deflating gains nothing, or so much that the reader would refuse the chunk.
static bool deflate_table(const struct buffer *table, struct buffer *deflated)
{
    deflated->size = 0;
    gmon_put_varint(deflated, table->size);
    enum { LARGE_TABLE = 1 << 17 }; // From here on, time matters more than the last bytes.
    int level = table->size < LARGE_TABLE ? Z_DEFAULT_COMPRESSION : Z_BEST_SPEED;
    size_t start = deflated->size;
    uLongf size = table->size;
    uint8_t *room = buffer_extend(deflated, size);
    if (deflated->failed || compress2(room, &size, table->data, table->size, level) != Z_OK)
        return false;
    deflated->size = start + size;
    return deflated->size < table->size && table->size <= deflated->size * GMON_LIMIT_INFLATION;
}

static void end_table(struct encoder *encoder, enum gmon_chunk_kind kind)
{
    bool deflated = encoder->deflates && deflate_table(&encoder->table, &encoder->deflated);
    const struct buffer *stored = deflated ? &encoder->deflated : &encoder->table;
    gmon_put_chunk(encoder->out, kind, deflated ? GMON_CHUNK_DEFLATED : 0, stored->data, stored->size);
    encoder->out->failed |= encoder->table.failed;
    encoder->table.size = 0;
}

static bool is_empty(const struct gmon_table *table, const struct gmon_process *process)
{
    if (table->row_size)
        return gmon_row_count(table, process) <= table->blank_rows;
    const void *row = gmon_row(table, process, 0);
    for (const struct gmon_field *field = table->fields; field < table->fields + table->field_count; field++)
        if (field->type == GMON_FIELD_STRING ? GMON_MEMBER(char *, row, field->offset) != NULL
                                             : gmon_number(field, row) != 0)
            return false;
    return true;
}

static void put_chunks(struct encoder *encoder, const struct gmon_process *process)
{
    for (const struct gmon_table *table = gmon_tables; table < gmon_tables + gmon_table_count; table++) {
        if (table->is_optional && is_empty(table, process))
            continue;
        size_t end = gmon_row_count(table, process), first = end ? table->blank_rows : 0;
        gmon_put_table(&encoder->table, table->kind, end - first);
        for (size_t i = first; i < end; i++)
            gmon_put_row(&encoder->table, table->kind, (uint32_t)i, gmon_row(table, process, i));
        end_table(encoder, table->kind);
    }
}

// Classic records stay in their segment, which a process that is still running will replace whole.
static void put_process(struct encoder *encoder, const struct gmon_file *file, size_t index)
{
    const struct gmon_process *process = &file->processes[index];
    bool is_last = index + 1 == file->process_count;
    size_t begun = gmon_begin_segment(encoder->out, process->key);
    while (encoder->histograms_done < file->histogram_count &&
           (is_last || encoder->histograms_done < process->histograms_end))
        gmon_put_histogram(encoder->out, &file->histograms[encoder->histograms_done++]);
    while (encoder->arcs_done < file->arc_count &&
           (is_last || encoder->arcs_done < process->classic_arcs_end))
        gmon_put_classic_arc(encoder->out, &file->arcs[encoder->arcs_done++]);
    put_chunks(encoder, process);
    gmon_end_segment(encoder->out, begun);
}

// The outcome comes first because its count of processes reveals a cut between two segments.
void gmon_encode_opening(const struct gmon_file *file, struct buffer *out)
{
    gmon_put_header(out, file->run_id);
    if (!file->outcome.pid)
        return;
    struct gmon_outcome outcome = file->outcome;
    outcome.process_count = file->process_count;
    struct buffer table = {0};
    gmon_put_table(&table, GMON_CHUNK_OUTCOME, 1);
    gmon_put_outcome(&table, &outcome);
    size_t begun = gmon_begin_segment(out, 0);
    gmon_put_chunk(out, GMON_CHUNK_OUTCOME, 0, table.data, table.size);
    gmon_end_segment(out, begun);
    out->failed |= table.failed;
    buffer_free(&table);
}

static void encode(const struct gmon_file *file, bool deflates, struct buffer *out)
{
    struct encoder encoder = {.out = out, .deflates = deflates};
    gmon_encode_opening(file, out);
    for (size_t i = 0; i < file->process_count; i++)
        put_process(&encoder, file, i);
    buffer_free(&encoder.table);
    buffer_free(&encoder.deflated);
}

void gmon_encode(const struct gmon_file *file, struct buffer *out)
{
    encode(file, true, out);
}

static bool save(const char *path, const struct gmon_file *file, bool deflates, struct error *err)
{
    struct buffer bytes = {0};
    encode(file, deflates, &bytes);
    bool saved = bytes.failed ? error_set(err, "%s: cannot write: out of memory", path)
                              : file_replace(path, bytes.data, bytes.size, err);
    buffer_free(&bytes);
    return saved;
}

bool gmon_save(const char *path, const struct gmon_file *file, struct error *err)
{
    return save(path, file, true, err);
}

bool gmon_save_plain(const char *path, const struct gmon_file *file, struct error *err)
{
    return save(path, file, false, err);
}

// `array` points at the pointer to the items. Empties the source.
static bool move_items(void *array, size_t *count, const void *source, size_t *source_count, size_t item_size)
{
    if (*source_count == 0)
        return true;
    char *items;
    memcpy(&items, array, sizeof items);
    items = reallocarray(items, *count + *source_count, item_size);
    if (!items)
        return false;
    memcpy(items + *count * item_size, source, *source_count * item_size);
    memcpy(array, &items, sizeof items);
    *count += *source_count;
    *source_count = 0;
    return true;
}

#define MOVE_ITEMS(into, from, array, count) \
    move_items(&(into)->array, &(into)->count, (from)->array, &(from)->count, sizeof *(into)->array)

bool gmon_absorb(struct gmon_file *into, struct gmon_file *from, struct error *err)
{
    // Keys and runs' numbers change, because the same run may be added twice.
    uint64_t salt = run_random_id();
    for (size_t i = 0; i < from->process_count; i++) {
        struct gmon_process *process = &from->processes[i];
        process->setting.run ^= salt;
        process->key ^= salt;
        process->parent_key ^= process->parent_key ? salt : 0;
        process->histograms_end += into->histogram_count;
        process->classic_arcs_end += into->arc_count;
    }
    into->run_id = run_random_id();
    into->outcome = (struct gmon_outcome){0};
    bool moved = MOVE_ITEMS(into, from, histograms, histogram_count) &&
                 MOVE_ITEMS(into, from, arcs, arc_count) && MOVE_ITEMS(into, from, processes, process_count);
    gmon_file_free(from);
    return moved || error_set(err, "out of memory");
}
