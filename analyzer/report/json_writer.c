#include "analyzer/report/json_writer.h"

#include <math.h>

void json_add(json *object, const char *key, json *value)
{
    json_object_object_add_ex(object, key, value,
                              JSON_C_OBJECT_ADD_KEY_IS_NEW | JSON_C_OBJECT_KEY_IS_CONSTANT);
}

json *json_text(const char *value)
{
    return value ? json_object_new_string(value) : NULL;
}

json *json_count_if(bool is_known, uint64_t value)
{
    return is_known ? json_object_new_uint64(value) : NULL;
}

// Twelve digits hold every nanosecond of a quarter of an hour, and hide the noise of binary fractions.
json *json_real(double value)
{
    char digits[32] = "0.0";
    if (!isfinite(value))
        return NULL;
    if (value != 0)
        snprintf(digits, sizeof digits, "%.12g", value);
    return json_object_new_double_s(value, digits);
}

json *json_seconds(double ns)
{
    return json_real(ns / 1e9);
}

json *json_amount(double amount)
{
    bool is_whole = amount >= 0 && amount < 1e19 && amount == floor(amount);
    return is_whole ? json_object_new_uint64((uint64_t)amount) : json_real(amount);
}

json *json_metric(const struct metric *metric)
{
    json *object = json_object_new_object();
    json_add(object, "name", json_text(metric->name));
    json_add(object, "unit", json_text(metric_unit_name(metric->unit)));
    json_add(object, "source", json_text(metric_source_name(metric->source)));
    return object;
}

json *json_texts(const char *const *texts, size_t count)
{
    json *list = json_object_new_array();
    for (size_t i = 0; i < count; i++)
        json_object_array_add(list, json_text(texts[i]));
    return list;
}

void json_begin(FILE *out)
{
    fputs("{\n  \"schema\": 1", out);
}

void json_end(FILE *out)
{
    fputs("\n}\n", out);
}

void json_put(json *value, FILE *out)
{
    fputs(json_object_to_json_string_ext(value, JSON_C_TO_STRING_SPACED | JSON_C_TO_STRING_NOSLASHESCAPE),
          out);
    json_object_put(value);
}

void json_begin_list(const char *key, FILE *out)
{
    fprintf(out, ",\n  \"%s\": [", key);
}

void json_put_item(size_t index, json *value, FILE *out)
{
    fputs(index ? ",\n    " : "\n    ", out);
    json_put(value, out);
}

void json_end_list(size_t count, FILE *out)
{
    fputs(count ? "\n  ]" : "]", out);
}

void json_put_field(const char *key, json *value, FILE *out)
{
    if (!json_object_is_type(value, json_type_array)) {
        fprintf(out, ",\n  \"%s\": ", key);
        json_put(value, out);
        return;
    }
    size_t count = json_object_array_length(value);
    json_begin_list(key, out);
    for (size_t i = 0; i < count; i++)
        json_put_item(i, json_object_get(json_object_array_get_idx(value, i)), out);
    json_end_list(count, out);
    json_object_put(value);
}
