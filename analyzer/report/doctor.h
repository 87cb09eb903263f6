// doctor.h: the formats of `hprof doctor`. The caller checks the stream for errors.
#pragma once
#include "analyzer/doctor/doctor.h"

void report_doctor_text(const struct diagnosis *diagnosis, FILE *out);
void report_doctor_json(const struct diagnosis *diagnosis, FILE *out);
void report_doctor_csv(const struct diagnosis *diagnosis, FILE *out);
