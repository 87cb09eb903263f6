// grades.h: the formats of `hprof check` and `hprof table`. The caller checks the stream for errors.
#pragma once
#include "analyzer/grade/class.h"

void report_check_text(const struct check *check, FILE *out);
void report_check_json(const struct check *check, FILE *out);
void report_check_csv(const struct check *check, FILE *out);
void report_check_gradescope(const struct check *check, FILE *out);
void report_check_junit(const struct check *check, FILE *out);

void report_class_text(const struct class_table *table, FILE *out);
void report_class_json(const struct class_table *table, FILE *out);
void report_class_csv(const struct class_table *table, FILE *out);
