#include "runtime/sources/events/ring.h"
#include "base/sys.h"
#include "runtime/core/process.h"
#include "runtime/core/weight.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/mman.h>

// With PERF_SAMPLE_PERIOD, a software event would ignore a fixed period. Totals also outlast a lost record.
void ring_ask_for_records(struct perf_event_attr *attr)
{
    attr->sample_type = PERF_SAMPLE_READ;
    attr->read_format = PERF_FORMAT_TOTAL_TIME_ENABLED | PERF_FORMAT_TOTAL_TIME_RUNNING;
}

long ring_attach(struct ring *ring, long fd, const struct perf_event_attr *attr, int tid, int signal)
{
    struct f_owner_ex owner = {F_OWNER_TID, tid};
    size_t size = attr->sample_type ? 2 * process.page_size : 1;
    long result = -EINVAL;
    if (SYS(fcntl, fd, F_SETOWN_EX, &owner) == 0 && SYS(fcntl, fd, F_SETSIG, signal) == 0 &&
        SYS(fcntl, fd, F_SETFL, O_ASYNC) == 0)
        result = SYS(mmap, 0, size, PROT_READ | (attr->sample_type ? PROT_WRITE : 0), MAP_SHARED, fd, 0);
    SYS(close, fd);
    if (sys_failed(result))
        return result;
    *ring = (struct ring){.head = (void *)result, .size = size, .data_size = size / 2, .fd = (int)fd};
    return 0;
}

void ring_close(struct ring *ring)
{
    if (ring->head)
        SYS(munmap, ring->head, ring->size);
    ring->head = NULL;
}

struct perf_event_header ring_note_record(const struct ring *ring, uint64_t at, struct ring_news *news)
{
    union {
        uint64_t word;
        struct perf_event_header header;
    } record = {ring_word(ring, at)};
    news->samples += record.header.type == PERF_RECORD_SAMPLE;
    news->lost_samples += record.header.type == PERF_RECORD_LOST ? ring_word(ring, at + 16) : 0;
    news->throttles += record.header.type == PERF_RECORD_THROTTLE;
    return record.header;
}

struct ring_reading ring_gain(struct ring_reading before, struct ring_reading now)
{
    return (struct ring_reading){less_or_zero(now.count, before.count),
                                 less_or_zero(now.enabled_ns, before.enabled_ns),
                                 less_or_zero(now.running_ns, before.running_ns)};
}

struct ring_news ring_read(struct ring *ring)
{
    struct ring_news news = {0};
    if (!ring_has_records(ring))
        return news;
    struct ring_reading now = ring->last;
    uint64_t at = ring->head->data_tail, end = __atomic_load_n(&ring->head->data_head, __ATOMIC_ACQUIRE);
    if (at == end)
        return news;
    while (at < end) {
        struct perf_event_header header = ring_note_record(ring, at, &news);
        if (header.type == PERF_RECORD_SAMPLE)
            now = (struct ring_reading){ring_word(ring, at + 8), ring_word(ring, at + 16),
                                        ring_word(ring, at + 24)};
        at = header.size ? at + header.size : end;
    }
    __atomic_store_n(&ring->head->data_tail, end, __ATOMIC_RELEASE);
    news.gain = ring_gain(ring->last, now);
    ring->last = now;
    return news;
}
