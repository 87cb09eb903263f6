// Each ring belongs to an event on hprof itself that counts nothing, so it outlives any watched thread.
#include "analyzer/watch/ring.h"

#include <errno.h>
#include <sched.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <time.h>

enum { LEAST_BYTES = 128 << 10, RECORD_LIMIT = 1 << 16, SPARE_FILES = 64 };

static size_t page_size(void)
{
    return (size_t)sysconf(_SC_PAGESIZE);
}

static void ask_for_identity(struct perf_event_attr *attr)
{
    attr->sample_type |= PERF_SAMPLE_TID | PERF_SAMPLE_TIME | PERF_SAMPLE_ID | PERF_SAMPLE_CPU;
    attr->sample_id_all = 1;
    attr->use_clockid = 1;
    attr->clockid = CLOCK_MONOTONIC;
}

// Returns 0, or -errno with *is_mapping telling whether it was the memory that was refused.
static long add_ring(struct rings *rings, int cpu, const struct event *dummy, bool *is_mapping)
{
    struct perf_event_attr attr = {.disabled = 1,
                                   .exclude_kernel = 1,
                                   .context_switch = 1,
                                   .watermark = 1,
                                   .wakeup_watermark = (uint32_t)rings->size / 4};
    ask_for_identity(&attr);
    long fd = event_open(dummy, (struct event_target){.cpu = cpu}, &attr);
    *is_mapping = fd >= 0;
    if (fd < 0)
        return fd;
    ARRAY_PUSH(rings->fds, (int)fd);
    void *page = mmap(NULL, page_size() + rings->size, PROT_READ | PROT_WRITE, MAP_SHARED, (int)fd, 0);
    if (page == MAP_FAILED)
        return -errno;
    ARRAY_PUSH(rings->rings, (struct ring){.cpu = cpu, .page = page});
    return 0;
}

bool rings_open(struct rings *rings, const id_list *cpus, size_t most_bytes, struct error *err)
{
    static const struct event dummy = {.type = PERF_TYPE_SOFTWARE, .config = PERF_COUNT_SW_DUMMY};
    for (size_t size = MAX(most_bytes, LEAST_BYTES); size >= LEAST_BYTES; size /= 2) {
        *rings = (struct rings){.size = size, .whole = xmalloc(RECORD_LIMIT)};
        long result = 0;
        bool is_mapping = false;
        for (size_t i = 0; i < cpus->count && !result; i++)
            result = add_ring(rings, cpus->items[i], &dummy, &is_mapping);
        if (!result)
            return true;
        rings_close(rings);
        if (!is_mapping)
            return error_set(err, "%s", event_refusal(&dummy, (struct event_target){.cpu = -1}, result));
    }
    return error_set(err,
                     "no memory may be locked for perf's buffers; end other profilers, or raise ulimit -l");
}

long open_event_sparingly(const struct event *event, struct event_target target, struct perf_event_attr *attr)
{
    long fd = event_open(event, target, attr), limit = sysconf(_SC_OPEN_MAX);
    if (fd < 0 || fd < limit - MIN(limit / 4, SPARE_FILES))
        return fd;
    close((int)fd);
    return -EMFILE;
}

long rings_open_event(const struct rings *rings, const struct event *event, struct event_target target,
                      struct perf_event_attr *attr, uint64_t *id)
{
    size_t index = 0;
    while (rings->rings.items[index].cpu != target.cpu)
        index++;
    ask_for_identity(attr);
    long fd = open_event_sparingly(event, target, attr);
    if (fd < 0 || (ioctl((int)fd, PERF_EVENT_IOC_SET_OUTPUT, rings->fds.items[index]) == 0 &&
                   ioctl((int)fd, PERF_EVENT_IOC_ID, id) == 0))
        return fd;
    long failure = -errno;
    close((int)fd);
    return failure;
}

static const uint8_t *bytes_at(const struct rings *rings, const struct ring *ring, uint64_t position)
{
    return (const uint8_t *)ring->page + page_size() + (position & (rings->size - 1));
}

// Records are made of 8-byte words, which never wrap.
static void look_ahead(const struct rings *rings, struct ring *ring)
{
    ring->next_ns = UINT64_MAX;
    if (ring->tail == ring->head)
        return;
    const struct perf_event_header *header = (const void *)bytes_at(rings, ring, ring->tail);
    size_t at =
        header->type == PERF_RECORD_SAMPLE ? sizeof *header : header->size - sizeof(struct ring_identity);
    memcpy(&ring->next_ns, bytes_at(rings, ring, ring->tail + at + offsetof(struct ring_identity, time_ns)),
           sizeof ring->next_ns);
}

static void read_one(struct rings *rings, struct ring *ring, ring_reader *read, void *context)
{
    const struct perf_event_header *header = (const void *)bytes_at(rings, ring, ring->tail);
    size_t size = header->size, before_end = rings->size - (ring->tail & (rings->size - 1));
    if (size > before_end) {
        memcpy(mempcpy(rings->whole, header, before_end), bytes_at(rings, ring, 0), size - before_end);
        header = (const void *)rings->whole;
    }
    const struct ring_identity *first = (const void *)(header + 1);
    const struct ring_identity *end = (const void *)((const uint8_t *)header + size);
    if (header->type == PERF_RECORD_SAMPLE)
        read(context, header, first, first + 1);
    else
        read(context, header, end - 1, first);
    ring->tail += size;
    __atomic_store_n(&ring->page->data_tail, ring->tail, __ATOMIC_RELEASE);
    look_ahead(rings, ring);
}

void rings_drain(struct rings *rings, uint64_t until_ns, ring_reader *read, void *context)
{
    ARRAY_EACH (ring, rings->rings) {
        ring->head = __atomic_load_n(&ring->page->data_head, __ATOMIC_ACQUIRE);
        look_ahead(rings, ring);
    }
    for (;;) {
        struct ring *earliest = NULL;
        ARRAY_EACH (ring, rings->rings)
            if (ring->next_ns < (earliest ? earliest->next_ns : until_ns))
                earliest = ring;
        if (!earliest)
            return;
        read_one(rings, earliest, read, context);
    }
}

// A sleep on the ring's CPU makes its own event write a record of the switch.
void rings_ask_for_losses(const struct rings *rings)
{
    cpu_set_t allowed;
    if (sched_getaffinity(0, sizeof allowed, &allowed) != 0)
        return;
    for (size_t i = 0; i < rings->rings.count; i++) {
        const struct ring *ring = &rings->rings.items[i];
        cpu_set_t only = {0};
        CPU_SET(ring->cpu, &only);
        bool was_ever_full = ring->head + RECORD_LIMIT >= rings->size;
        if (!was_ever_full || sched_setaffinity(0, sizeof only, &only) != 0)
            continue;
        ioctl(rings->fds.items[i], PERF_EVENT_IOC_ENABLE, 0);
        usleep(100);
        ioctl(rings->fds.items[i], PERF_EVENT_IOC_DISABLE, 0);
    }
    sched_setaffinity(0, sizeof allowed, &allowed);
}

void rings_close(struct rings *rings)
{
    ARRAY_EACH (ring, rings->rings)
        munmap(ring->page, page_size() + rings->size);
    ARRAY_EACH (fd, rings->fds)
        close(*fd);
    free(rings->rings.items);
    free(rings->fds.items);
    free(rings->whole);
    *rings = (struct rings){0};
}
