// rewrite.h: writes a source again, with counters and the table that describes them (block_table.h).
#pragma once
#include "analyzer/instrument/code.h"

enum instrument_mode { INSTRUMENT_CALLS, INSTRUMENT_BLOCKS };

void rewrite_source(const struct source *source, const struct code *code, enum instrument_mode mode,
                    FILE *out);
