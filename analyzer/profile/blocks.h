// blocks.h: what code from `hprof instrument` counted: instructions, operations and executions of lines.
#pragma once
#include "analyzer/profile/builder.h"

// After the process's calls.
void blocks_add_process(struct builder *builder);
void blocks_finish(struct builder *builder);
