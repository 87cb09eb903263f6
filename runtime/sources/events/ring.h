// ring.h: a perf event that signals one thread, and the kernel's record of its samples. Signal-safe.
//
// Only a mapping keeps the event alive. The program cannot close that, and fork does not copy it.
#pragma once
#include <linux/perf_event.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

// The kernel's running totals, as each sample carries them.
struct ring_reading {
    uint64_t count, enabled_ns, running_ns;
};

struct ring {
    struct perf_event_mmap_page *head; // NULL if there is no event.
    size_t size, data_size;            // Of the mapping, and of the records at its end.
    int fd;                            // The number it had, which its signals carry.
    struct ring_reading last;
};

struct ring_news {
    uint64_t samples, lost_samples, throttles;
    struct ring_reading gain;
};

// Signals merge and name no event, so where each sample matters the kernel must also write it down.
void ring_ask_for_records(struct perf_event_attr *attr);
// Closes `fd`. Returns 0 or -errno.
long ring_attach(struct ring *ring, long fd, const struct perf_event_attr *attr, int tid, int signal);
void ring_close(struct ring *ring);
// Counts the record at an offset, and returns its header.
struct perf_event_header ring_note_record(const struct ring *ring, uint64_t at, struct ring_news *news);
struct ring_reading ring_gain(struct ring_reading before, struct ring_reading now);
// What was recorded since the last call.
struct ring_news ring_read(struct ring *ring);

// Real-time signals queue, and where the queue is full the kernel would kill the program with SIGIO.
static inline bool ring_may_signal_with(int signal)
{
    enum { FIRST_REAL_TIME_SIGNAL = 32 };
    return signal < FIRST_REAL_TIME_SIGNAL;
}

static inline bool ring_has_records(const struct ring *ring)
{
    return ring->head && ring->data_size;
}

static inline const uint64_t *ring_words(const struct ring *ring)
{
    return (const uint64_t *)((const char *)ring->head + ring->size - ring->data_size);
}

// Offsets run on for ever, and wrap around the ring.
static inline uint64_t ring_word(const struct ring *ring, uint64_t at)
{
    return ring_words(ring)[(at & (ring->data_size - 1)) / sizeof(uint64_t)];
}
