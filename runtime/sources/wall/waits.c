// The kernel times a thread on a CPU and in the queue for one, so the rest of its life is known to be blocked
// time. Looks only say where: each one that finds the thread blocked charges its stack with what is owed.
#include "runtime/sources/wall/waits.h"
#include "base/sys.h"
#include "runtime/control/regions.h"
#include "runtime/core/process.h"
#include "runtime/sources/wall/sleeper.h"
#include "runtime/store/counts.h"
#include "runtime/store/store.h"

#include <errno.h>
#include <fcntl.h>
#include <link.h>
#include <sys/prctl.h>

// Looks grow rarer as a run grows longer, and take at most 1 part in so many of a CPU.
enum { SHORTEST_PAUSE_NS = 1000000, LONGEST_PAUSE_NS = 10000000, AGE_SHARE = 100, COST_SHARE = 50 };
// Time that a hypervisor took looks like blocked time. A look answers for no more than so many pauses.
enum { MOST_PAUSES_OWED = 5 };

static _Atomic(const char *) refusal;
static atomic_bool has_looked;
static long tasks; // The watcher's descriptor of /proc/PID/task.
static uint64_t spent_ns, usual_cost_ns, usual_pause_ns;

static int add_storage(struct dl_phdr_info *object, size_t size, void *sum)
{
    (void)size;
    for (int i = 0; i < object->dlpi_phnum; i++)
        if (object->dlpi_phdr[i].p_type == PT_TLS)
            *(size_t *)sum += object->dlpi_phdr[i].p_memsz + object->dlpi_phdr[i].p_align;
    return 0;
}

size_t waits_thread_area_size(void)
{
    size_t sum = 0;
    dl_iterate_phdr(add_storage, &sum);
    return sum;
}

// Under Yama, a child may not read its parent's registers without this.
void waits_admit(long watcher)
{
    if (watcher > 0)
        SYS(prctl, PR_SET_PTRACER, watcher);
    else
        refusal = "the process that would watch the threads could not be started; see ulimit -u";
}

const char *waits_refusal(void)
{
    return has_looked ? NULL : refusal;
}

void waits_begin(void)
{
    struct buffer path = {0};
    buffer_append_text(&path, "/proc/");
    buffer_append_number(&path, (uint64_t)process.pid);
    buffer_append_text(&path, "/task");
    tasks = path.failed ? -ENOMEM : SYS(openat, AT_FDCWD, path.data, O_PATH | O_DIRECTORY);
    buffer_free(&path);
    spent_ns = usual_cost_ns = 0;
    sleeper_begin();
}

struct words {
    uint64_t items[9];
    long count; // Or -errno.
};

// The numbers in one of a thread's files.
static struct words read_words(int tid, const char *name)
{
    static struct buffer path;
    path.size = 0;
    buffer_append_number(&path, (uint64_t)tid);
    buffer_append_text(&path, name);
    char text[200] = "";
    long fd = path.failed ? -ENOMEM : SYS(openat, tasks, path.data, O_RDONLY);
    long size = fd < 0 ? fd : SYS(read, fd, text, sizeof text - 1);
    if (fd >= 0)
        SYS(close, fd);
    struct words words = {.count = size < 0 ? size : 0};
    for (const char *at = text + (*text == '-'); *at >= '0' && *at <= '9' && words.count < 9;
         at += *at == ' ') {
        bool is_hex = at[1] == 'x';
        uint64_t *word = &words.items[words.count++];
        for (at += is_hex ? 2 : 0; *at > ' '; at++)
            *word = *word * (is_hex ? 16 : 10) + (uint64_t)(*at <= '9' ? *at - '0' : *at - 'a' + 10);
    }
    return words;
}

enum { RUNNING_NS, QUEUED_NS, TURNS };

static struct words read_times(int tid)
{
    return read_words(tid, "/schedstat");
}

static void note_refusal(long error)
{
    refusal = error == -EACCES || error == -EPERM
                  ? "this system, or the program, forbids reading the state of its threads; see sysctl "
                    "kernel.yama.ptrace_scope"
                  : "/proc does not show the state of the program's threads";
}

// The file gives the system call and its arguments, if there is one, and then sp and pc.
static uint32_t find_stack(struct thread *thread, const struct words *state, uint64_t turns)
{
    static struct fold stack;
    struct waits *waits = &thread->waits;
    if (!waits->bounds.high)
        waits->bounds.low = waits->bounds.high = thread->bounds.high;
    sleeper_walk(state->items[state->count - 1], state->items[state->count - 2], &waits->bounds, &stack);
    regions_push_frames(&thread->regions, &stack);
    // A thread that has run meanwhile may have changed its stack under the walk.
    return read_times(thread->tid).items[TURNS] == turns ? store_add_stack(stack.frames, stack.depth) : 0;
}

static void account(struct thread *thread, const struct words *times, uint64_t now_ns)
{
    struct waits *waits = &thread->waits;
    uint64_t queued_ns = less_or_zero(times->items[QUEUED_NS], waits->queued_ns);
    if (waits->is_known) {
        waits->owed_ns +=
            (int64_t)(now_ns - waits->seen_ns - queued_ns - (times->items[RUNNING_NS] - waits->running_ns));
        if (queued_ns)
            counts_add(&thread->record, 0,
                       &(struct sample){.weight.user_ns = queued_ns, .source = SOURCE_QUEUED});
    } else {
        // Of the time in the queue so far, some may be from before the thread's record began.
        uint64_t accounted_ns =
            less_or_zero(times->items[RUNNING_NS], thread->start_cpu_ns) + times->items[QUEUED_NS];
        waits->owed_ns = process.flags & GMON_PROCESS_PAUSED
                             ? 0
                             : (int64_t)less_or_zero(now_ns, thread->record.start_ns + accounted_ns);
        waits->node = 0;
    }
    if (times->items[TURNS] != waits->turns)
        waits->node = 0;
    waits->is_known = true;
    waits->seen_ns = now_ns;
    waits->running_ns = times->items[RUNNING_NS];
    waits->queued_ns = times->items[QUEUED_NS];
    waits->turns = times->items[TURNS];
}

static void look_at(struct thread *thread)
{
    struct waits *waits = &thread->waits;
    struct words times = read_times(thread->tid);
    uint64_t now_ns = sys_clock_ns(CLOCK_MONOTONIC), since_ns = now_ns - waits->seen_ns;
    struct words state = read_words(thread->tid, "/syscall");
    if (state.count < 0 || !times.items[TURNS]) {
        note_refusal(state.count);
        return;
    }
    has_looked = true;
    account(thread, &times, now_ns);
    if (state.count < 3 || !state.items[state.count - 1] || thread->own_since_ns || waits->owed_ns <= 0)
        return;
    bool goes_on = waits->node;
    if (!goes_on && !(waits->node = find_stack(thread, &state, waits->turns)))
        return;
    uint64_t ns = smaller((uint64_t)waits->owed_ns, since_ns + MOST_PAUSES_OWED * usual_pause_ns);
    struct sample sample = {{.user_ns = ns}, .time_ns = now_ns - ns, .cpu = -1, .source = SOURCE_WAITING};
    waits->owed_ns = 0;
    if (counts_add(&thread->record, waits->node, &sample))
        counts_add_moment(&thread->record, waits->node, &sample, goes_on);
}

// Pauses vary, so as not to keep step with the program.
static uint64_t next_pause_ns(void)
{
    static uint64_t noise;
    uint64_t cost_ns = sys_clock_ns(CLOCK_THREAD_CPUTIME_ID) - spent_ns; // Waking up is most of it.
    spent_ns += cost_ns;
    cost_ns = smaller(cost_ns, 4 * usual_cost_ns + SHORTEST_PAUSE_NS / 10); // A save is no look.
    noise = noise * UINT64_C(6364136223846793005) + cost_ns + 1;
    usual_cost_ns += cost_ns / 32 - usual_cost_ns / 32;
    uint64_t age_ns = less_or_zero(sys_clock_ns(CLOCK_MONOTONIC), process.start_ns);
    usual_pause_ns = smaller(SHORTEST_PAUSE_NS + age_ns / AGE_SHARE, LONGEST_PAUSE_NS);
    usual_pause_ns += less_or_zero(usual_cost_ns * COST_SHARE, usual_pause_ns);
    return usual_pause_ns / 2 + (noise >> 24) % usual_pause_ns;
}

uint64_t waits_look(void)
{
    if (lock_take(&store.lock, 2)) {
        for (struct thread *thread = threads_first(); thread; thread = thread->next)
            if (process.paused)
                thread->waits.is_known = false;
            else if (!thread->ended)
                look_at(thread);
        lock_release(&store.lock);
    }
    return next_pause_ns();
}
