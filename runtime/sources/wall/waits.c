// The kernel times a thread on a CPU and in the queue for one, so the rest of its life is known to be blocked
// time. Looks only say where: each one that finds the thread blocked charges its stack with what is owed.
#include "runtime/sources/wall/waits.h"
#include "base/sys.h"
#include "runtime/core/procfs.h"
#include "runtime/sources/locks/locks.h"
#include "runtime/sources/wall/sleeper.h"
#include "runtime/store/live.h"

#include <errno.h>
#include <sys/prctl.h>

// Looks grow rarer as a run grows longer, and take at most 1 part in so many of a CPU.
enum { SHORTEST_PAUSE_NS = 1000000, LONGEST_PAUSE_NS = 10000000, AGE_SHARE = 100, COST_SHARE = 50 };
// Time that a hypervisor took looks like blocked time. A look answers for no more than so many pauses.
enum { MOST_PAUSES_OWED = 5 };

static atomic_bool has_looked;
static uint64_t spent_ns, usual_cost_ns, usual_pause_ns;

void waits_start(void)
{
    if (!process.settings.wall)
        return;
    store.metrics[SOURCE_WAITING] = (struct stored_metric){.name = "waiting", .flags = GMON_EVENT_WAITING};
    store.metrics[SOURCE_QUEUED] = (struct stored_metric){.name = "waiting", .flags = GMON_EVENT_QUEUED};
}

// Once any look has succeeded there is something to show, and the waits that were missed have no stack.
static void refuse(const char *reason)
{
    store.metrics[SOURCE_WAITING].refusal = store.metrics[SOURCE_QUEUED].refusal = has_looked ? NULL : reason;
}

// Under Yama, only an ancestor may read a process's registers without this.
void waits_admit(int watcher)
{
    if (watcher)
        SYS(prctl, PR_SET_PTRACER, watcher);
    else
        refuse(
            "the process that would watch the threads could not be started; it needs /proc, and room under "
            "ulimit -u");
}

void waits_begin(void)
{
    spent_ns = usual_cost_ns = 0;
    sleeper_begin();
}

static struct procfs_numbers read_times(int tid)
{
    return procfs_read_numbers(process.pid, tid, "schedstat");
}

static void note_refusal(long error)
{
    refuse(error == -EACCES || error == -EPERM
               ? "this system, or the program, forbids reading the state of its threads; see sysctl "
                 "kernel.yama.ptrace_scope"
               : "/proc does not show the state of the program's threads");
}

// The file gives the system call and its arguments, if there is one, and then sp and pc.
static uint32_t find_stack(struct thread *thread, const struct procfs_numbers *state, uint64_t turns)
{
    static struct fold stack;
    struct waits *waits = &thread->waits;
    if (!waits->bounds.high)
        waits->bounds.low = waits->bounds.high = thread->bounds.high;
    sleeper_walk(state->items[state->count - 1], state->items[state->count - 2], &waits->bounds, &stack);
    regions_push_frames(&thread->regions, &stack);
    // A thread that has run meanwhile may have changed its stack under the walk.
    return read_times(thread->tid).items[SCHEDSTAT_TURNS] == turns
               ? store_add_stack(&store, stack.frames, stack.depth)
               : 0;
}

static void charge_queue(struct thread *thread, uint64_t queued_ns, uint64_t now_ns)
{
    struct sample sample = {
        {.user_ns = queued_ns}, .time_ns = now_ns - queued_ns, .cpu = -1, .source = SOURCE_QUEUED};
    if (queued_ns && store_charge(&thread->record, 0, &sample))
        store_add_moment(&store, &thread->record, 0, &sample, false);
}

static void account(struct thread *thread, const struct procfs_numbers *times, uint64_t now_ns)
{
    struct waits *waits = &thread->waits;
    uint64_t queued_ns = less_or_zero(times->items[SCHEDSTAT_QUEUED_NS], waits->queued_ns);
    if (waits->is_known) {
        waits->owed_ns += (int64_t)(now_ns - waits->seen_ns - queued_ns -
                                    (times->items[SCHEDSTAT_RUNNING_NS] - waits->running_ns));
        charge_queue(thread, queued_ns, now_ns);
    } else {
        // Of the time in the queue so far, some may be from before the thread's record began.
        uint64_t accounted_ns = less_or_zero(times->items[SCHEDSTAT_RUNNING_NS], thread->start_cpu_ns) +
                                times->items[SCHEDSTAT_QUEUED_NS];
        waits->owed_ns = process.flags & GMON_PROCESS_PAUSED
                             ? 0
                             : (int64_t)less_or_zero(now_ns, thread->record.start_ns + accounted_ns);
        waits->node = 0;
    }
    if (times->items[SCHEDSTAT_TURNS] != waits->turns)
        waits->node = 0;
    waits->is_known = true;
    waits->seen_ns = now_ns;
    waits->running_ns = times->items[SCHEDSTAT_RUNNING_NS];
    waits->queued_ns = times->items[SCHEDSTAT_QUEUED_NS];
    waits->turns = times->items[SCHEDSTAT_TURNS];
}

static void charge_locks(struct thread *thread, const struct procfs_numbers *call, uint64_t ns)
{
    struct lock_uses uses = locks_of_blocked(thread, call);
    for (size_t i = 0; i < uses.count; i++)
        store_charge(
            &thread->record, thread->waits.node,
            &(struct sample){{.user_ns = ns * uses.items[i].threads}, .lock_use = uses.items[i].use});
}

static void look_at(struct thread *thread)
{
    struct waits *waits = &thread->waits;
    struct procfs_numbers times = read_times(thread->tid);
    uint64_t now_ns = sys_clock_ns(CLOCK_MONOTONIC), since_ns = now_ns - waits->seen_ns;
    struct procfs_numbers state = procfs_read_numbers(process.pid, thread->tid, "syscall");
    if (state.count < 0 || !times.items[SCHEDSTAT_TURNS]) {
        note_refusal(state.count);
        return;
    }
    has_looked = true;
    refuse(NULL);
    account(thread, &times, now_ns);
    if (state.count < 3 || !state.items[state.count - 1] || thread->guest.own_since_ns || waits->owed_ns <= 0)
        return;
    bool goes_on = waits->node;
    if (!goes_on && !(waits->node = find_stack(thread, &state, waits->turns)))
        return;
    uint64_t ns = smaller((uint64_t)waits->owed_ns, since_ns + MOST_PAUSES_OWED * usual_pause_ns);
    struct sample sample = {{.user_ns = ns}, .time_ns = now_ns - ns, .cpu = -1, .source = SOURCE_WAITING};
    waits->owed_ns = 0;
    if (store_charge(&thread->record, waits->node, &sample))
        store_add_moment(&store, &thread->record, waits->node, &sample, goes_on);
    charge_locks(thread, &state, ns);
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
        for (struct thread *thread = store.first_thread; thread; thread = thread->next)
            if (process_is_paused(&process))
                thread->waits.is_known = false;
            else if (!thread->ended)
                look_at(thread);
        lock_release(&store.lock);
    }
    return next_pause_ns();
}
