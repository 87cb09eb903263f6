// read_tables.c: the rows of each kind of chunk. A table is read twice: first to check all of it, keeping
// nothing, and then to keep it. So a damaged table costs no memory and leaves nothing half done.
#include "gmon/decoder.h"
#include "gmon/schema.h"

#include <stdlib.h>
#include <string.h>

struct table {
    const struct gmon_table *schema;
    struct cursor in;
    struct decoder *decoder;
    const struct gmon_process *process; // Holds the earlier tables.
    bool keeping;
    uint64_t row_count, field_count; // As the file has them.
    size_t number;                   // Of the current row, from 1.
};

static uint32_t take_below(struct table *table, uint64_t bound)
{
    uint64_t value = cursor_varint(&table->in);
    table->in.failed |= value >= bound;
    return (uint32_t)value;
}

static void *take_bytes(struct table *table, size_t *size)
{
    *size = cursor_varint(&table->in);
    const uint8_t *bytes = cursor_take(&table->in, *size);
    void *copy = bytes && table->keeping ? decoder_allocate(table->decoder, *size + 1, 1) : NULL;
    return copy ? memcpy(copy, bytes, *size) : NULL;
}

// The least value that a field of 4 bytes cannot have.
static uint64_t bound_of(const struct table *table, const struct gmon_field *field)
{
    if (field->count_offset)
        return GMON_MEMBER(size_t, table->process, field->count_offset);
    return field->limit ?: field->type == GMON_FIELD_OR_NONE ? INT32_MAX : UINT64_C(1) << 32;
}

static void take_field(struct table *table, const struct gmon_field *field, void *row)
{
    void *member = (char *)row + field->offset;
    size_t size;
    switch (field->type) {
    case GMON_FIELD_NUMBER:
        if (field->size == sizeof(uint64_t))
            *(uint64_t *)member = cursor_varint(&table->in);
        else
            *(uint32_t *)member = take_below(table, bound_of(table, field));
        break;
    case GMON_FIELD_OR_NONE:
        *(int32_t *)member = (int32_t)(take_below(table, bound_of(table, field) + 1) - 1);
        break;
    case GMON_FIELD_PARENT:
        *(uint32_t *)member = (uint32_t)table->number - take_below(table, table->number + 1);
        table->in.failed |= *(uint32_t *)member == table->number;
        break;
    case GMON_FIELD_ADDRESS:
        ((struct gmon_address *)member)->module = take_below(table, table->process->module_count);
        ((struct gmon_address *)member)->offset = cursor_varint(&table->in);
        break;
    case GMON_FIELD_STRING:
        GMON_MEMBER(char *, member, 0) = take_bytes(table, &size);
        break;
    case GMON_FIELD_BYTES:
        GMON_MEMBER(char *, member, 0) = take_bytes(table, &GMON_MEMBER(size_t, row, field->size_offset));
        break;
    }
}

// The rules that join two fields of a row.
static bool is_consistent(const struct table *table, const void *row)
{
    const struct gmon_node *node = row;
    const struct gmon_symbol *symbol = row;
    switch (table->schema->kind) {
    case GMON_CHUNK_NODES:
        return node->kind != GMON_NODE_REGION ||
               (!node->address.module && node->address.offset < table->process->region_count);
    case GMON_CHUNK_SYMBOLS:
        return symbol->size <= UINT64_MAX - symbol->start.offset;
    default:
        return true;
    }
}

// With a stride of 0 every row lands in the same place. Returns whether the rows fill the table exactly.
static bool take_rows(struct table table, void *rows, size_t stride)
{
    for (table.number = 1; table.number <= table.row_count && !table.in.failed; table.number++) {
        void *row = (char *)rows + (table.number - 1) * stride;
        for (uint64_t i = 0; i < table.field_count && !table.in.failed; i++)
            if (i < table.schema->field_count)
                take_field(&table, &table.schema->fields[i], row);
            else
                cursor_varint(&table.in);
        table.in.failed |= !is_consistent(&table, row);
    }
    return !table.in.failed && cursor_left(&table.in) == 0;
}

static bool is_sound(struct table table)
{
    const struct gmon_table *schema = table.schema;
    if (table.field_count < schema->field_count && !schema->fields[table.field_count].is_later)
        return false;
    void *scratch = decoder_allocate(table.decoder, 1, schema->row_size ?: sizeof(struct gmon_process));
    bool sound = scratch && (schema->row_size || table.row_count == 1) && take_rows(table, scratch, 0);
    free(scratch);
    return sound;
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

static void keep_table(struct table table, struct gmon_process *process)
{
    const struct gmon_table *schema = table.schema;
    table.keeping = true;
    if (schema->row_size) {
        size_t count = schema->blank_rows + table.row_count;
        char *rows = decoder_allocate(table.decoder, count, schema->row_size);
        if (!rows)
            return;
        take_rows(table, rows + (size_t)schema->blank_rows * schema->row_size, schema->row_size);
        GMON_MEMBER(char *, process, schema->offset) = rows;
        GMON_MEMBER(size_t, process, schema->count_offset) = count;
    } else if (schema->kind == GMON_CHUNK_OUTCOME) {
        take_rows(table, &table.decoder->file->outcome, 0);
    } else {
        take_rows(table, gmon_row(schema, process, 0), 0);
    }
    if (schema->kind == GMON_CHUNK_NODES)
        check_depth(table.decoder, process);
    // The copy has a NUL after its end, which closes a last word that lacks one.
    if (schema->kind == GMON_CHUNK_PROCESS && process->command && process->command_size)
        process->command_size += process->command[process->command_size - 1] != 0;
}

bool decode_table(struct decoder *decoder, enum gmon_chunk_kind kind, struct cursor in,
                  struct gmon_process *process)
{
    struct table table = {gmon_table_of(kind), in, decoder, .process = process};
    table.row_count = cursor_varint(&table.in);
    table.field_count = cursor_varint(&table.in);
    if (table.row_count > GMON_LIMIT_ROWS - decoder->row_count)
        return decoder_refuse(decoder, "the tables pass the limit of %d rows", GMON_LIMIT_ROWS);
    if (!is_sound(table))
        return decoder_damage(decoder, "the %s table is malformed", table.schema->name);
    decoder->row_count += table.row_count;
    decoder->file->has_newer_parts |= table.field_count > table.schema->field_count;
    keep_table(table, process);
    return !decoder->refused;
}

void gmon_process_free(struct gmon_process *process)
{
    for (const struct gmon_table *table = gmon_tables; table < gmon_tables + gmon_table_count; table++) {
        for (const struct gmon_field *field = table->fields; field < table->fields + table->field_count;
             field++)
            if (field->type == GMON_FIELD_STRING || field->type == GMON_FIELD_BYTES)
                for (size_t i = table->blank_rows; i < gmon_row_count(table, process); i++)
                    free(GMON_MEMBER(char *, gmon_row(table, process, i), field->offset));
        if (table->row_size)
            free(GMON_MEMBER(char *, process, table->offset));
    }
}
