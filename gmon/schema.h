// schema.h: which tables a profile file has, and where each field of a row stands in the structs of file.h.
// Writing, reading, checking and freeing all follow this one description. Signal-safe.
#pragma once
#include "gmon/file.h"

enum gmon_field_type {
    GMON_FIELD_NUMBER,  // Unsigned, of 4 or 8 bytes.
    GMON_FIELD_OR_NONE, // An int32_t that may be -1. The file has it plus 1.
    GMON_FIELD_PARENT,  // The number of an earlier row. The file has the distance to it.
    GMON_FIELD_ADDRESS,
    GMON_FIELD_STRING,
    GMON_FIELD_BYTES, // A pointer, with its size in another member.
};

struct gmon_field {
    enum gmon_field_type type;
    uint16_t offset, size; // Of the member.
    uint16_t size_offset;  // For bytes: of the member that has their size.
    uint16_t count_offset; // For an index: of the count in struct gmon_process that it stays below; else 0.
    uint16_t limit;        // For an enum: the number of its values; else 0.
    bool is_later;         // Older files lack it, and give 0. It must be a number, after all other fields.
};

struct gmon_table {
    enum gmon_chunk_kind kind;
    const char *name;
    // In struct gmon_process: the pointer to the rows, and their count. With a row size of 0 there is exactly
    // one row, which itself stands at `offset`.
    uint16_t offset, count_offset, row_size;
    const struct gmon_field *fields;
    uint8_t field_count;
    uint8_t blank_rows; // Those that memory has before the file's first.
    bool is_optional;   // It is not written if it is empty.
};

// A process's tables, in the order of the file: a row refers only to earlier tables.
extern const struct gmon_table gmon_tables[];
extern const size_t gmon_table_count;

// Any of those, or the outcome, whose row belongs to the file. NULL for an unknown kind.
const struct gmon_table *gmon_table_of(unsigned kind);

// The member at that offset. It may really be an enum, or a pointer of another type.
#define GMON_MEMBER(type, base, offset) \
    (((struct __attribute__((may_alias)) { type value; } *)((char *)(base) + (offset)))->value)

// The blank rows are included in both.
static inline size_t gmon_row_count(const struct gmon_table *table, const struct gmon_process *process)
{
    return table->row_size ? GMON_MEMBER(size_t, process, table->count_offset) : 1;
}

static inline void *gmon_row(const struct gmon_table *table, const struct gmon_process *process, size_t index)
{
    return table->row_size ? GMON_MEMBER(char *, process, table->offset) + index * table->row_size
                           : (char *)process + table->offset;
}

// The value of a member of 4 or 8 bytes.
static inline uint64_t gmon_number(const struct gmon_field *field, const void *row)
{
    return field->size == sizeof(uint64_t) ? GMON_MEMBER(uint64_t, row, field->offset)
                                           : GMON_MEMBER(uint32_t, row, field->offset);
}
