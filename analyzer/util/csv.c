#include "analyzer/util/csv.h"
#include "analyzer/util/memory.h"
#include "analyzer/util/text.h"

#include <inttypes.h>
#include <math.h>

static void start_cell(struct csv *csv)
{
    if (csv->in_row)
        fputc(',', csv->out);
    csv->in_row = true;
}

static bool starts_formula(const char *text)
{
    return strspn(text + strspn(text, " \""), "=+-@") > 0;
}

void csv_text(struct csv *csv, const char *text)
{
    start_cell(csv);
    AUTO_FREE char *clean = text_clean(text ? text : "");
    const char *quote = strpbrk(clean, ",;\" ") ? "\"" : "";
    fputs(quote, csv->out);
    for (const char *at = clean; *at; at++) {
        // Where the decimal mark is a comma, spreadsheets start a cell at each semicolon, quoted or not.
        if ((at == clean || at[-1] == ';') && starts_formula(at))
            fputc('\'', csv->out);
        if (*at == '"')
            fputc('"', csv->out);
        fputc(*at, csv->out);
    }
    fputs(quote, csv->out);
}

void csv_number(struct csv *csv, double value)
{
    start_cell(csv);
    if (isfinite(value))
        fprintf(csv->out, "%.12g", value == 0 ? 0 : value);
}

void csv_count(struct csv *csv, uint64_t value)
{
    start_cell(csv);
    fprintf(csv->out, "%" PRIu64, value);
}

void csv_end_row(struct csv *csv)
{
    fputc('\n', csv->out);
    csv->in_row = false;
}
