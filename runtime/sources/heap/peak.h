// peak.h: notices when the heap reaches a new peak, without a counter that threads share. Signal-safe.
//
// Each thread has a ceiling, up to which it allocates without telling anyone. The ceilings add up to the peak
// so far plus an allowance, so the true peak is never more than that allowance higher. With one thread the
// allowance is 0; with several it is GMON_HEAP_THREAD_ALLOWANCE for each, plus 1 part in
// GMON_HEAP_PEAK_PARTS of the peak.
#pragma once
#include <stdatomic.h>
#include <stdint.h>

struct balance {
    _Atomic int64_t net_bytes; // Allocated less freed. Only its thread writes it.
    _Atomic int64_t ceiling;
    struct balance *next;
};

// `taker` is as in spin.h, and `now_ns` a recent reading of the monotonic clock.
void peak_enlist(struct balance *balance, uint32_t taker);
// For a balance that has passed its ceiling. Starts a new epoch if the heap is at a new peak.
void peak_raise_ceiling(struct balance *balance, uint32_t taker, uint64_t now_ns);
void peak_reset(void); // The next allocation is held against the heap as it is now.
void peak_after_fork(void);
