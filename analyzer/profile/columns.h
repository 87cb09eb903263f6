// columns.h: which metrics a profile has, and the columns of costs that go with them.
#pragma once
#include "analyzer/profile/builder.h"

// Adds those that every profile has.
void columns_start(struct builder *builder);
// Charges a node and, where the request or the report needs it, the node's part on a thread and a CPU.
void columns_charge(struct builder *builder, struct profile_slice place, uint32_t metric, struct cost cost);
// Works out each metric's runs and whole.
void columns_finish(struct builder *builder);
