// runs.h: which run each process belongs to, and which batch each run.
#pragma once
#include "analyzer/profile/builder.h"

// Before the first process of each file.
void runs_begin_file(struct builder *builder, const struct gmon_file *file);
// Before the samples of the builder's process are charged. Returns the run's index.
uint32_t runs_enter(struct builder *builder, uint32_t program);
// The same for a classic file.
void runs_enter_classic(struct builder *builder);
// After the last file.
void runs_finish(struct builder *builder);
