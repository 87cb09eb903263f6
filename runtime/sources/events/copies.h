// copies.h: a perf event that raises no signal. At each overflow the kernel copies the registers and the top
// of the stack into a ring, which the thread reads later. Signal-safe; call with signals blocked.
//
// Hardware events are sampled in no other way. Their interrupt can come just after the thread has entered a
// system call, where a signal would cut a wait short.
#pragma once
#include "runtime/sources/events/ring.h"
#include "runtime/unwind/stack.h"

struct copied_sample {
    struct stack_copy stack; // It points into the ring.
    struct ring_reading reading;
    uint64_t time_ns; // Monotonic.
    int32_t cpu;
};

// A pass over the records that a ring held when the pass began. Copy it to go over them twice.
struct copies_pass {
    struct ring *ring;
    uint64_t at, end;
    struct ring_news news; // So far, and without `gain`.
};

// Makes `attr` ask for copies of `copy_size` bytes, in user mode.
void copies_describe(struct perf_event_attr *attr, size_t copy_size);
// Closes `fd`. `data_size` is a power of two. Returns 0 or -errno.
long copies_map(struct ring *ring, long fd, size_t data_size);

struct copies_pass copies_begin(struct ring *ring);
bool copies_next(struct copies_pass *pass, struct copied_sample *sample);
// Gives the room of the pass's records back to the kernel.
void copies_end(const struct copies_pass *pass);

static inline bool copies_are_waiting(const struct ring *ring)
{
    return ring->head && __atomic_load_n(&ring->head->data_head, __ATOMIC_RELAXED) != ring->head->data_tail;
}

// A copy may point into a library that has been closed since, or that another thread is closing. Where this
// returns true, that is not so, and will not be until copies_release_libraries.
bool copies_hold_libraries(const struct copied_sample *sample);
void copies_release_libraries(void);
// Around dlclose. The first waits for those who hold the libraries.
void copies_before_dlclose(void);
void copies_after_dlclose(void);
void copies_after_fork(void);
