// readings.h: how the reports on grades write a value. Private to this folder.
#pragma once
#include "analyzer/grade/check.h"
#include "analyzer/report/json_writer.h"
#include "analyzer/report/words.h"

struct word word_value(long double value, enum unit unit); // "240,000", "1.52", "146 ms", "9.96%"
// These two give times in seconds and shares in percent, and a count with all its digits.
json *json_value(long double value, enum unit unit);
json *json_reading(struct reading reading, enum unit unit); // With value, low and high; null if unknown.
const char *unit_name(enum unit unit);                      // "number", "seconds" or "percent"

// What it came to, against what, and why it could not be judged. The caller frees it.
char *describe_judgement(const struct judgement *judgement);
// A judgement as an item of the JSON report.
json *json_judgement(const struct judgement *judgement);
