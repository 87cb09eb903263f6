#include "analyzer/report/html/page.h"
#include "analyzer/util/markup.h"
#include "analyzer/util/memory.h"

#include <math.h>

json *page_list(json *object, const char *key)
{
    json *list = json_object_new_object();
    json_add(object, key, list);
    return list;
}

void page_push(json *list, const char *field, json *value)
{
    json *values = json_object_object_get(list, field);
    if (!values)
        json_add(list, field, values = json_object_new_array());
    json_object_array_add(values, value);
}

json *page_whole(double value)
{
    return fabs(value) < 1e18 ? json_object_new_int64(llround(value)) : json_real(value);
}

json *page_brief(double value)
{
    char digits[32];
    snprintf(digits, sizeof digits, "%.5g", value);
    return isfinite(value) ? json_object_new_double_s(value, digits) : NULL;
}

json *page_interval(struct interval interval, bool with_range)
{
    if (isnan(interval.value))
        return NULL;
    json *object = json_object_new_object();
    json_add(object, "value", page_brief(interval.value));
    if (!with_range)
        return object;
    json_add(object, "low", page_brief(interval.low));
    json_add(object, "high", page_brief(interval.high));
    return object;
}

json *page_indexes(const uint32_t *indexes, size_t count)
{
    json *array = json_object_new_array();
    for (size_t i = 0; i < count; i++)
        json_object_array_add(array,
                              json_object_new_int64(indexes[i] == UINT32_MAX ? -1 : (int64_t)indexes[i]));
    return array;
}

// Only "<" can end a script element, and in JSON it can only stand in a string, where it may be escaped.
static void put_data(json *data, FILE *out)
{
    const char *text = json_object_to_json_string_ext(data, JSON_C_TO_STRING_NOSLASHESCAPE);
    if (!text)
        xmalloc_failed(BUFSIZ);
    for (const char *end; *(end = strchrnul(text, '<')); text = end + 1) {
        fwrite(text, 1, end - text, out);
        fputs("\\u003c", out);
    }
    fputs(text, out);
}

void page_write(const struct page_assets *assets, const char *title, json *data, struct output_file *plain,
                FILE *out)
{
    fflush(plain->stream);
    json_add(data, "title", json_text(title));
    json_add(data, "version", json_text(HPROF_VERSION));
    fputs("<!DOCTYPE html>\n<html lang=\"en\">\n<head>\n<meta charset=\"utf-8\">\n"
          "<meta name=\"viewport\" content=\"width=device-width, initial-scale=1\">\n"
          "<meta http-equiv=\"Content-Security-Policy\" content=\"default-src 'none'; img-src data:; "
          "style-src 'unsafe-inline'; script-src 'unsafe-inline'\">\n"
          "<link rel=\"icon\" href=\"data:,\">\n<title>",
          out);
    markup_put(out, title);
    fprintf(out, " - hprof</title>\n<style>\n%s</style>\n</head>\n<body>\n", assets->style);
    fputs("<script type=\"application/json\" id=\"data\">", out);
    put_data(data, out);
    fprintf(out, "</script>\n<script>\n%s</script>\n<pre id=\"plain\">\n", assets->script);
    markup_put(out, plain->bytes);
    fputs("</pre>\n</body>\n</html>\n", out);
    output_file_discard(plain);
    json_object_put(data);
}
