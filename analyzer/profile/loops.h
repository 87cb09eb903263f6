// loops.h: finds the loops of the code that has costs, and judges each by its machine instructions.
#pragma once
#include "analyzer/profile/builder.h"

// After blocks_finish. The nodes must have been kept apart by address.
void loops_add(struct builder *builder);
