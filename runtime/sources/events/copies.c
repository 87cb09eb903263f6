#include "runtime/sources/events/copies.h"
#include "base/sys.h"
#include "runtime/core/lock.h"
#include "runtime/core/process.h"

#include <sys/mman.h>

// The words of a sample's record. The copy follows, and then how many of its bytes are filled.
enum { TIME = 1, CPU, COUNT, ENABLED, RUNNING, ABI, REGISTERS, COPY_SIZE = REGISTERS + CPU_REGISTERS, COPY };
enum { WORD = sizeof(uint64_t), HOLDER_PATIENCE_MS = 1000 };

static atomic_int holders, closers;
static _Atomic uint64_t last_closed_ns;

void copies_describe(struct perf_event_attr *attr, size_t copy_size)
{
    ring_ask_for_records(attr);
    attr->sample_type |= PERF_SAMPLE_TIME | PERF_SAMPLE_CPU | PERF_SAMPLE_REGS_USER | PERF_SAMPLE_STACK_USER;
    attr->sample_regs_user = CPU_PERF_MASK;
    attr->sample_stack_user = (uint32_t)copy_size;
    attr->use_clockid = 1;
    attr->clockid = CLOCK_MONOTONIC;
    attr->exclude_kernel = 1;
}

long copies_map(struct ring *ring, long fd, size_t data_size)
{
    size_t page = process.page_size, size = page + (data_size > page ? data_size : page);
    long pages = SYS(mmap, 0, size, PROT_READ | PROT_WRITE, MAP_SHARED, fd, 0);
    SYS(close, fd);
    if (sys_failed(pages))
        return pages;
    *ring = (struct ring){.head = (void *)pages, .size = size, .data_size = size - page};
    return 0;
}

struct copies_pass copies_begin(struct ring *ring)
{
    return (struct copies_pass){.ring = ring,
                                .at = ring->head->data_tail,
                                .end = __atomic_load_n(&ring->head->data_head, __ATOMIC_ACQUIRE)};
}

static uint64_t field(const struct ring *ring, uint64_t record, size_t index)
{
    return ring_word(ring, record + index * WORD);
}

// False for a record without a user stack.
static bool decode(const struct ring *ring, uint64_t record, struct copied_sample *sample)
{
    if (field(ring, record, ABI) != PERF_SAMPLE_REGS_ABI_64 || !field(ring, record, COPY_SIZE))
        return false;
    sample->time_ns = field(ring, record, TIME);
    sample->cpu = (int32_t)field(ring, record, CPU);
    sample->reading = (struct ring_reading){field(ring, record, COUNT), field(ring, record, ENABLED),
                                            field(ring, record, RUNNING)};
    struct stack_copy *stack = &sample->stack;
    for (int i = 0; i < CPU_REGISTERS; i++)
        stack->registers[cpu_perf_register(i)] = field(ring, record, REGISTERS + (size_t)i);
    stack->known = UINT64_MAX;
    stack->words = ring_words(ring);
    stack->first = record / WORD + COPY;
    stack->mask = ring->data_size / WORD - 1;
    stack->size = field(ring, record, COPY + field(ring, record, COPY_SIZE) / WORD);
    return true;
}

bool copies_next(struct copies_pass *pass, struct copied_sample *sample)
{
    while (pass->at < pass->end) {
        uint64_t record = pass->at;
        struct perf_event_header header = ring_note_record(pass->ring, record, &pass->news);
        pass->at = header.size ? record + header.size : pass->end;
        if (header.type == PERF_RECORD_SAMPLE && decode(pass->ring, record, sample))
            return true;
    }
    return false;
}

void copies_end(const struct copies_pass *pass)
{
    __atomic_store_n(&pass->ring->head->data_tail, pass->end, __ATOMIC_RELEASE);
}

bool copies_hold_libraries(const struct copied_sample *sample)
{
    holders++;
    bool is_held = !closers && sample->time_ns > last_closed_ns;
    if (!is_held)
        holders--;
    return is_held;
}

void copies_release_libraries(void)
{
    holders--;
}

void copies_before_dlclose(void)
{
    closers++;
    for (uint64_t since_ns = 0; holders && wait_a_little(&since_ns, HOLDER_PATIENCE_MS);)
        continue;
}

void copies_after_dlclose(void)
{
    uint64_t now_ns = sys_clock_ns(CLOCK_MONOTONIC), last_ns = last_closed_ns;
    while (last_ns < now_ns && !atomic_compare_exchange_weak(&last_closed_ns, &last_ns, now_ns))
        continue;
    closers--;
}

void copies_after_fork(void)
{
    holders = 0;
}
