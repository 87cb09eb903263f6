// regions.h: the regions that a program named through hprof.h. Each becomes a function of the profile.
#pragma once
#include "analyzer/profile/builder.h"

void regions_add_process(struct builder *builder);
// For a region of the process being read.
uint32_t regions_function(struct builder *builder, size_t number);
