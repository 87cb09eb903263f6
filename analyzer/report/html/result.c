// A command's result, and what else stands at the top of a page. web/common/result.js describes the data.
#include "analyzer/report/html/parts.h"

#include <math.h>

enum { MOST_ROWS = 5000 };

static json *subject_of(uint32_t subject)
{
    return json_object_new_int64(subject == PROFILE_NONE ? -1 : (int64_t)subject);
}

// The page's columns, as places among the table's. The one that names a row's subject comes first.
static size_t choose_columns(const struct table *table, size_t *places)
{
    size_t count = 0;
    for (size_t i = 0; i < table->columns.count; i++) {
        const struct column *column = &table->columns.items[i];
        if (column->is_hidden || !*column->heading)
            continue;
        size_t at = column->kind == CELL_FUNCTION ? 0 : count;
        memmove(places + at + 1, places + at, (count++ - at) * sizeof *places);
        places[at] = i;
    }
    return count;
}

// Only verdicts are coloured.
static const char *tone_of(const struct cell *cell)
{
    if (cell->kind != CELL_WORD || !isnan(cell->number) || cell->style == STYLE_PLAIN)
        return "";
    return cell->style == STYLE_GREEN || cell->style == STYLE_CYAN ? "cool" : "warm";
}

static json *row_of(const struct table *table, const struct table_row *row, const size_t *places,
                    size_t count)
{
    json *object = json_object_new_object();
    json_add(object, "ref", subject_of(row->subject));
    if (row->caption)
        json_add(object, "caption", json_text(row->caption));
    size_t last = row->cell_count - 1;
    for (size_t i = 0; i < count; i++) {
        const struct cell *cell = table_cell(table, row, MIN(places[i], last));
        // A function's detail is its place, which the page has already.
        bool has_detail = cell->detail && cell->kind != CELL_FUNCTION;
        AUTO_FREE char *text = concat(cell->text, has_detail ? " " : NULL, cell->detail, NULL);
        page_push(object, "texts", json_text(text));
        page_push(object, "numbers", page_brief(cell->number));
        page_push(object, "tones", json_text(tone_of(cell)));
        if (row->cell_count < table->columns.count && places[i] >= last)
            break;
    }
    return object;
}

static json *table_of(const struct table *table)
{
    json *object = json_object_new_object(), *columns = page_list(object, "columns");
    json *legend = JSON_TEXTS(table->legend), *rows = json_object_new_array();
    json_add(object, "id", json_text(table->id));
    json_add(object, "title", json_text(table->title));
    json_add(object, "legend", legend);
    json_add(object, "rows", rows);
    // A report draws these two from its functions and lines.
    if (strcmp(table->id, "flat") == 0 || strcmp(table->id, "lines") == 0)
        return object;

    AUTO_FREE size_t *places = xcalloc(table->columns.count, sizeof *places);
    size_t count = choose_columns(table, places), omitted = 0;
    for (size_t i = 0; i < count; i++) {
        const struct column *column = &table->columns.items[places[i]];
        AUTO_FREE char *heading =
            concat(column->group ?: "", column->group ? " " : "", column->heading, NULL);
        page_push(columns, "heading", json_text(heading));
        page_push(columns, "meaning", json_text(column->help ?: ""));
        page_push(columns, "isText", json_object_new_boolean(column->kind != CELL_NUMBER));
    }
    // Sums stand last, and have no subject.
    ARRAY_EACH (row, table->rows)
        if (row < table->rows.items + MOST_ROWS ||
            (row->subject == PROFILE_NONE && table->rows.items[0].subject != PROFILE_NONE))
            json_object_array_add(rows, row_of(table, row, places, count));
        else
            omitted++;
    struct word remark = word_format("(%s left out of this page)", word_plural(omitted, "row").text);
    json_add(object, "omission", json_text(omitted ? remark.text : table->omission));
    return object;
}

void part_result(const struct result *result, json *data)
{
    json *object = page_list(data, "result"), *tables = json_object_new_array();
    json_add(object, "facts", JSON_TEXTS(result->facts));
    json_add(object, "notes", JSON_TEXTS(result->notes));
    json_add(object, "warnings", JSON_TEXTS(result->warnings));
    json_add(object, "headline", json_text(result->headline));
    json_add(object, "subject", subject_of(result->subject));
    json_add(object, "advice", JSON_TEXTS(result->advice));
    ARRAY_EACH (table, result->tables)
        json_object_array_add(tables, table_of(*table));
    json_add(object, "tables", tables);
}

void part_metric(const struct metric *metric, json *data)
{
    json *object = page_list(data, "metric");
    json_add(object, "name", json_text(metric->name));
    json_add(object, "title", json_text(word_metric(metric).text));
    json_add(object, "unit", json_text(metric_unit_name(metric->unit)));
    json_add(object, "whole", page_whole(metric->whole.amount));
    json_add(object, "estimated", json_object_new_boolean(metric->lacks_callers));
}

void part_fact(json *data, const char *key, const char *label, const char *meaning, const char *value,
               const char *detail)
{
    const char *const texts[] = {label, meaning, value, detail};
    page_push(data, key, json_texts(texts, ARRAY_SIZE(texts)));
}

const char *part_program_name(const struct profile *profile)
{
    return lbasename(profile_program(profile)->path ?: "Profile");
}

void part_about(const struct profile *profile, const char *which, json *data)
{
    if (!profile->estimated) {
        const struct profile_process *main = &profile->processes.items[profile->main_process];
        AUTO_FREE char *machine =
            concat(main->host ?: "", profile->processor ? ", " : NULL, profile->processor, NULL);
        part_fact(data, "about", word_format("Command%s", which).text, "How the program was started.",
                  main->command, NULL);
        part_fact(data, "about", word_format("Machine%s", which).text,
                  "The computer on which the program ran.", machine, NULL);
    }
    part_fact(data, "about", word_format("Flags%s", which).text,
              "The compiler's options, which can change a profile completely.",
              profile_program(profile)->flags, NULL);
}
