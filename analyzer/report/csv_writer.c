#include "analyzer/report/csv_writer.h"
#include "analyzer/util/csv.h"

void csv_layout_add(struct csv_layout *layout, char *heading, char *pointer)
{
    ARRAY_PUSH(layout->fields, (struct csv_field){pool_take(&layout->strings, heading),
                                                  pool_take(&layout->strings, pointer)});
}

void csv_layout_add_keys(struct csv_layout *layout, const char *prefix, const char *pointer, const char *keys)
{
    AUTO_FREE char *copy = xstrdup(keys);
    char *rest = copy;
    for (const char *key; (key = strsep(&rest, ","));)
        csv_layout_add(layout, concat(prefix, key, NULL), concat(pointer, "/", key, NULL));
}

void csv_layout_free(struct csv_layout *layout)
{
    free(layout->fields.items);
    pool_free(&layout->strings);
}

void csv_put_headings(const struct csv_layout *layout, FILE *out)
{
    struct csv csv = {.out = out};
    ARRAY_EACH (field, layout->fields)
        csv_text(&csv, field->heading);
    csv_end_row(&csv);
}

static void put_value(struct csv *csv, json *value)
{
    if (json_object_is_type(value, json_type_int)) {
        csv_count(csv, json_object_get_uint64(value));
    } else if (json_object_is_type(value, json_type_double)) {
        csv_number(csv, json_object_get_double(value));
    } else if (json_object_is_type(value, json_type_array)) {
        AUTO_FREE char *text = xstrdup("");
        for (size_t i = 0; i < json_object_array_length(value); i++)
            text = reconcat(text, text, i ? "; " : "",
                            json_object_get_string(json_object_array_get_idx(value, i)), NULL);
        csv_text(csv, text);
    } else {
        csv_text(csv, json_object_get_string(value));
    }
}

void csv_put_row(const struct csv_layout *layout, json *row, FILE *out)
{
    struct csv csv = {.out = out};
    ARRAY_EACH (field, layout->fields) {
        json *value;
        put_value(&csv, json_pointer_get(row, field->pointer, &value) == 0 ? value : NULL);
    }
    csv_end_row(&csv);
    json_object_put(row);
}
