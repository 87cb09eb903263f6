// page.h: what the pages share: the document around their data, and compact lists. Private to this folder.
#pragma once
#include "analyzer/report/json_writer.h"
#include "analyzer/util/output_file.h"
#include "analyzer/util/statistics.h"

struct page_assets {
    const unsigned char *script, *style;
};

// Made from web/ when hprof is built.
extern const struct page_assets page_assets_report, page_assets_diff, page_assets_scale, page_assets_speedup,
    page_assets_table;

// Takes `data` over, and closes `plain`: a text report, for viewers that run no scripts.
void page_write(const struct page_assets *assets, const char *title, json *data, struct output_file *plain,
                FILE *out);

// Adds a list to `object`. A list is an object with an array for each field; see web/common/data.js.
json *page_list(json *object, const char *key);
// Appends to the array `field` of `list`, which it creates if need be. The field's name must outlive the
// list.
void page_push(json *list, const char *field, json *value);
json *page_whole(double value); // Rounded, to save room; null unless it is finite.
json *page_brief(double value); // The same, to five digits.
// Such numbers: "value", and with its range "low" and "high". Null if it has no value.
json *page_interval(struct interval interval, bool with_range);
json *page_indexes(const uint32_t *indexes, size_t count); // UINT32_MAX becomes -1.
