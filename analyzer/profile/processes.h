// processes.h: adds the processes of one of hprof's own files to the profile.
#pragma once
#include "analyzer/profile/builder.h"

MUST_CHECK bool processes_add_file(struct builder *builder, const struct gmon_file *file, const char *path,
                                   struct error *err);
// The time during which any process ran: ranks that run side by side count once, and separate runs add up.
double processes_elapsed_ns(struct builder *builder);
