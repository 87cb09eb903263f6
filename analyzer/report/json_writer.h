// json_writer.h: what the JSON reports share. json-c writes one field or row at a time, so that memory does
// not grow with a report. A NULL value is JSON's null, and whatever is given a value takes it over.
#pragma once
#include "analyzer/profile/metric.h"

#include <json-c/json.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>

typedef struct json_object json;

// The key must be new to the object, and outlive it.
void json_add(json *object, const char *key, json *value);
json *json_text(const char *value); // Printable UTF-8, or NULL.
json *json_count_if(bool is_known, uint64_t value);
json *json_real(double value); // Null unless it is finite.
json *json_seconds(double ns);
json *json_amount(double amount);               // Whole numbers keep all their digits.
json *json_metric(const struct metric *metric); // Its name, unit and source.
json *json_texts(const char *const *texts, size_t count);
#define JSON_TEXTS(array) json_texts((const char *const *)(array).items, (array).count)

// A document is json_begin, any number of fields, and json_end.
void json_begin(FILE *out);
void json_end(FILE *out);
// An array gets a line for each of its items.
void json_put_field(const char *key, json *value, FILE *out);
// The same for a list that may be long: `count` items, then the end.
void json_begin_list(const char *key, FILE *out);
void json_put_item(size_t index, json *value, FILE *out);
void json_end_list(size_t count, FILE *out);
// A value alone, on one line.
void json_put(json *value, FILE *out);
