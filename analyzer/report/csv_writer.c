#include "analyzer/report/csv_writer.h"
#include "analyzer/util/memory.h"
#include "analyzer/util/text.h"

#include <inttypes.h>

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

static bool starts_formula(const char *text)
{
    return strspn(text + strspn(text, " \""), "=+-@") > 0;
}

void csv_put_text(const char *text, FILE *out)
{
    AUTO_FREE char *clean = text_clean(text ? text : "");
    const char *quote = strpbrk(clean, ",;\" ") ? "\"" : "";
    fputs(quote, out);
    for (const char *at = clean; *at; at++) {
        // Where the decimal mark is a comma, spreadsheets start a cell at each semicolon, quoted or not.
        if ((at == clean || at[-1] == ';') && starts_formula(at))
            fputc('\'', out);
        if (*at == '"')
            fputc('"', out);
        fputc(*at, out);
    }
    fputs(quote, out);
}

static void end_cell(const struct csv_layout *layout, const struct csv_field *field, FILE *out)
{
    fputc(field + 1 < layout->fields.items + layout->fields.count ? ',' : '\n', out);
}

void csv_put_headings(const struct csv_layout *layout, FILE *out)
{
    ARRAY_EACH (field, layout->fields) {
        csv_put_text(field->heading, out);
        end_cell(layout, field, out);
    }
}

static void put_value(json *value, FILE *out)
{
    if (json_object_is_type(value, json_type_int)) {
        fprintf(out, "%" PRIu64, json_object_get_uint64(value));
    } else if (json_object_is_type(value, json_type_double)) {
        double number = json_object_get_double(value);
        fprintf(out, "%.12g", number == 0 ? 0 : number);
    } else if (json_object_is_type(value, json_type_array)) {
        AUTO_FREE char *text = xstrdup("");
        for (size_t i = 0; i < json_object_array_length(value); i++)
            text = reconcat(text, text, i ? "; " : "",
                            json_object_get_string(json_object_array_get_idx(value, i)), NULL);
        csv_put_text(text, out);
    } else {
        csv_put_text(json_object_get_string(value), out);
    }
}

void csv_put_row(const struct csv_layout *layout, json *row, FILE *out)
{
    ARRAY_EACH (field, layout->fields) {
        json *value;
        put_value(json_pointer_get(row, field->pointer, &value) == 0 ? value : NULL, out);
        end_cell(layout, field, out);
    }
    json_object_put(row);
}
