// classic.h: the records that GNU gprof reads: the executable's own time and calls. Signal-safe.
#pragma once
#include "runtime/save/names.h"
#include "runtime/save/scale.h"
#include "runtime/store/store.h"

void classic_put(struct buffer *out, const struct store *store, const struct scaled_record *records,
                 size_t count, const struct names *names);
