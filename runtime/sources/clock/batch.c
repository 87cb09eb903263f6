#include "runtime/sources/clock/batch.h"
#include "base/event_open.h"
#include "base/sys.h"
#include "runtime/control/regions.h"
#include "runtime/core/cpu.h"
#include "runtime/core/descriptors.h"
#include "runtime/core/lock.h"
#include "runtime/core/process.h"
#include "runtime/sources/events/events.h"

#include <sys/auxv.h>
#include <sys/mman.h>

enum { COPY_SIZE = 16 << 10, DATA_SIZE = 1 << 20, PATIENCE_MS = 1000 };
// The words of a sample's record. The copy follows, and then how much of it is filled.
enum { TIME = 1, CPU, ABI, REGISTERS, SIZE = REGISTERS + 4, COPY };

static atomic_bool forbidden;
static atomic_int readers;

struct request {
    struct ring *ring;
    uint64_t period_ns;
    int tid;
};

bool batch_is_allowed(void)
{
    return !forbidden && !(process.flags & GMON_PROCESS_PAUSED) && !regions_exist();
}

void batch_forbid(void)
{
    forbidden = true;
    for (uint64_t since_ns = 0; readers && wait_a_little(&since_ns, PATIENCE_MS);)
        continue;
}

void batch_after_fork(void)
{
    readers = 0;
}

static long open_and_map(void *argument)
{
    struct request *request = argument;
    struct event event = {.type = PERF_TYPE_SOFTWARE, .config = PERF_COUNT_SW_TASK_CLOCK};
    struct perf_event_attr attr = {.sample_period = request->period_ns,
                                   .sample_type = PERF_SAMPLE_TIME | PERF_SAMPLE_CPU | PERF_SAMPLE_REGS_USER |
                                                  PERF_SAMPLE_STACK_USER,
                                   .sample_regs_user = CPU_PERF_MASK,
                                   .sample_stack_user = COPY_SIZE,
                                   .use_clockid = 1,
                                   .clockid = CLOCK_MONOTONIC,
                                   .exclude_kernel = 1};
    long fd = event_open(&event, (struct event_target){.tid = request->tid, .cpu = -1}, &attr);
    if (fd < 0)
        return fd;
    size_t size = getauxval(AT_PAGESZ) + DATA_SIZE;
    long pages = SYS(mmap, 0, size, PROT_READ | PROT_WRITE, MAP_SHARED, fd, 0);
    SYS(close, fd);
    if (sys_failed(pages))
        return pages;
    *request->ring = (struct ring){.head = (void *)pages, .size = size};
    return 0;
}

bool batch_open(struct ring *ring, uint64_t period_ns, int tid)
{
    return descriptors_lend(open_and_map, &(struct request){ring, period_ns, tid}) == 0;
}

static uint64_t word_of(const struct stack_copy *record, size_t index)
{
    return record->words[(record->first + index) & record->mask];
}

// False for a record without a user stack.
static bool decode(struct stack_copy record, struct batch_sample *sample)
{
    static const int numbers[] = {CPU_PERF_ORDER};
    if (word_of(&record, ABI) != PERF_SAMPLE_REGS_ABI_64 || word_of(&record, SIZE) != COPY_SIZE)
        return false;
    *sample = (struct batch_sample){record, word_of(&record, TIME), (int32_t)word_of(&record, CPU)};
    for (size_t i = 0; i < sizeof numbers / sizeof *numbers; i++) {
        sample->stack.registers[numbers[i]] = word_of(&record, REGISTERS + i);
        sample->stack.known |= UINT64_C(1) << numbers[i];
    }
    sample->stack.first += COPY;
    sample->stack.size = word_of(&record, COPY + COPY_SIZE / sizeof(uint64_t));
    return true;
}

bool batch_read(struct ring *ring, bool (*visit)(const struct batch_sample *sample))
{
    struct stack_copy record = {.words = (const uint64_t *)((char *)ring->head + ring->size - DATA_SIZE),
                                .mask = DATA_SIZE / sizeof(uint64_t) - 1};
    struct ring_news news = {0};
    readers++;
    bool goes_on = batch_is_allowed();
    uint64_t end = __atomic_load_n(&ring->head->data_head, __ATOMIC_ACQUIRE);
    for (uint64_t at = ring->head->data_tail; goes_on && at < end;) {
        record.first = at / sizeof(uint64_t);
        struct perf_event_header header = ring_note_record(word_of(&record, 0), word_of(&record, 2), &news);
        struct batch_sample sample;
        if (header.type == PERF_RECORD_SAMPLE && decode(record, &sample))
            goes_on = visit(&sample);
        at = header.size ? at + header.size : end;
        __atomic_store_n(&ring->head->data_tail, at, __ATOMIC_RELEASE);
    }
    readers--;
    events_note_clock(&news);
    return goes_on;
}
