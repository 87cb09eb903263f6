// classic.h: adds a file that has only a histogram and arcs to the profile.
#pragma once
#include "analyzer/profile/builder.h"

// The profile's program must be set.
void classic_add_file(struct builder *builder, const struct gmon_file *file, const char *path);
