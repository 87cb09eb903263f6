#include "runtime/store/thread.h"
#include "base/pages.h"
#include "base/sys.h"
#include "runtime/control/sampler.h"
#include "runtime/core/guest.h"
#include "runtime/core/modules.h"
#include "runtime/core/process.h"
#include "runtime/entry/signals/signals.h"

#include <errno.h>
#include <limits.h>
#include <pthread.h>
#include <string.h>
#include <sys/prctl.h>

THREAD_LOCAL struct thread *this_thread;

// Anyone may add at the front; only the holder of the store's lock removes.
static _Atomic(struct thread *) first_thread;
static atomic_size_t new_threads, survivors; // Since, and at, the last reaping.
static pthread_key_t ending_key;
static bool has_ending_key;
extern void *__libc_stack_end;

void thread_begin_own_time(struct thread *thread)
{
    thread->own_since_ns = thread->seen_cpu_ns = sys_clock_ns(CLOCK_THREAD_CPUTIME_ID);
}

void thread_end_own_time(struct thread *thread)
{
    thread->seen_cpu_ns = sys_clock_ns(CLOCK_THREAD_CPUTIME_ID);
    uint64_t spent_ns = thread->seen_cpu_ns - thread->own_since_ns;
    thread->record.tally.own_ns += spent_ns;
    thread->unweighed_own_ns += spent_ns;
    thread->own_since_ns = 0;
}

struct thread *thread_new(void)
{
    return pages_get(sizeof(struct thread));
}

void thread_discard(struct thread *thread)
{
    arcs_free(&thread->arcs);
    buffer_free(&thread->closing);
    pages_put(thread, sizeof *thread);
}

static void read_name(struct thread *thread)
{
    SYS(prctl, PR_GET_NAME, thread->record.name);
}

// Call with signals blocked. Uses general registers only, since a hook may be what called.
static void enlist(struct thread *thread, uint64_t cpu_ns)
{
    thread->tid = (int)SYS(gettid);
    thread->start_cpu_ns = thread->own_since_ns = cpu_ns;
    record_init(&thread->record);
    thread->record.tid = thread->tid;
    thread->record.thread_count = 1;
    read_name(thread);
    if (!thread->bounds.high)
        thread->bounds.low = thread->bounds.high =
            thread->tid == process.pid ? (uintptr_t)__libc_stack_end : (uintptr_t)pthread_self();
    this_thread = thread;
    signals_lend_stack(thread);

    thread->clocks.events = &thread->events;
    clocks_start(&thread->clocks, thread->tid);
    thread->record.first_clock = clocks_source(&thread->clocks);
    thread->record.start_ns = thread->seen_ns = sys_clock_ns(CLOCK_MONOTONIC);
    thread_end_own_time(thread);
    thread->unweighed_own_ns = 0;

    new_threads++;
    struct thread *first = first_thread;
    do
        thread->next = first;
    while (!atomic_compare_exchange_weak(&first_thread, &first, thread));
}

static void stop_measuring(void *argument)
{
    struct thread *thread = argument;
    sampler_flush();
    clocks_stop(&thread->clocks);
    read_name(thread);
    thread->seen_ns = sys_clock_ns(CLOCK_MONOTONIC);
    thread->ended = true;
}

// The value counts the rounds of key destructors, so that this one acts in the last, after the program's.
static void end_thread(void *round)
{
    if ((uintptr_t)round < PTHREAD_DESTRUCTOR_ITERATIONS)
        pthread_setspecific(ending_key, (void *)((uintptr_t)round + 1));
    else if (process_is_profiled())
        guest_run(stop_measuring, this_thread);
}

static void await_ending(struct thread *thread)
{
    thread->adopted = !has_ending_key || pthread_setspecific(ending_key, (void *)1) != 0;
}

void thread_begin(struct thread *thread)
{
    struct guest guest = guest_enter();
    // A signal handler may have run first, and had the thread adopted.
    if (this_thread) {
        thread_discard(thread);
    } else {
        frame_t routine = modules_frame((uintptr_t)thread->routine);
        enlist(thread, sys_clock_ns(CLOCK_THREAD_CPUTIME_ID));
        thread->record.start_routine = routine;
    }
    await_ending(this_thread);
    signals_adopt_mask(&guest.mask);
    guest_leave(&guest);
}

void threads_start(uint64_t cpu_ns)
{
    has_ending_key = pthread_key_create(&ending_key, end_thread) == 0;
    struct thread *thread = thread_new();
    if (thread) {
        enlist(thread, cpu_ns);
        await_ending(thread);
    }
}

struct arc_chain *arcs_chain_of_this_thread(void)
{
    if (!this_thread) {
        uint64_t mask = guest_block_signals();
        struct thread *thread = this_thread ? NULL : thread_new();
        if (thread) {
            thread->adopted = true;
            enlist(thread, sys_clock_ns(CLOCK_THREAD_CPUTIME_ID));
            signals_adopt_mask(&mask);
        }
        guest_set_mask(mask);
    }
    return this_thread ? &this_thread->arcs : NULL;
}

struct thread *threads_first(void)
{
    return first_thread;
}

static void unlink_thread(struct thread *thread, struct thread *before)
{
    if (!before) {
        before = thread;
        if (atomic_compare_exchange_strong(&first_thread, &before, thread->next))
            return;
    }
    while (before->next != thread)
        before = before->next;
    before->next = thread->next;
}

bool threads_need_reaping(void)
{
    return new_threads > 1 + survivors / 4;
}

void threads_reap(bool (*take_over)(struct thread *))
{
    new_threads = survivors = 0;
    for (struct thread *thread = first_thread, *before = NULL, *next; thread; thread = next) {
        next = thread->next;
        bool gone = (thread->ended || thread->adopted) && SYS(tgkill, process.pid, thread->tid, 0) == -ESRCH;
        if (gone)
            thread->ended = true;
        if (!gone || !take_over(thread)) {
            before = thread;
            survivors++;
            continue;
        }
        clocks_stop(&thread->clocks);
        unlink_thread(thread, before);
        thread_discard(thread);
    }
}

// Another process cannot read a thread's clock, and nobody can once the thread is gone. Work that the runtime
// is doing for the thread at this moment, such as this save, is left out.
void thread_update_record(struct thread *thread)
{
    uint64_t cpu_ns = thread->own_since_ns;
    if (!cpu_ns && !thread->ended)
        cpu_ns = sys_clock_ns((clockid_t)(~(unsigned)thread->tid << 3 | 6));
    thread->record.cpu_ns = less_or_zero(cpu_ns ? cpu_ns : thread->seen_cpu_ns, thread->start_cpu_ns);
    uint64_t end_ns = thread->ended ? thread->seen_ns : sys_clock_ns(CLOCK_MONOTONIC);
    thread->record.elapsed_ns = less_or_zero(end_ns, thread->record.start_ns);
    const struct waits *waits = &thread->waits;
    thread->record.open_wait_node = waits->is_known ? waits->node : 0;
    thread->record.open_wait_ns = less_or_zero(end_ns + waits->running_ns,
                                               waits->seen_ns + thread->start_cpu_ns + thread->record.cpu_ns);
}

void thread_restart_times(struct thread *thread)
{
    thread_update_record(thread);
    thread->start_cpu_ns += thread->record.cpu_ns;
    thread->record.start_ns += thread->record.elapsed_ns;
    thread->record.forgotten = thread->record.tally;
    thread->waits.is_known = false;
}

void threads_after_fork(bool free_others)
{
    struct thread *thread = this_thread;
    for (struct thread *other = first_thread, *next; free_others && other; other = next) {
        next = other->next;
        record_free(&other->record);
        if (other != thread)
            thread_discard(other);
    }
    first_thread = NULL;
    if (thread) {
        // Its tables stay, since a hook may be half done beneath a signal handler that forked.
        arcs_take(&thread->arcs, NULL, NULL);
        thread->queue.taken = thread->queue.put;
        thread->clocks = (struct clocks){0};
        thread->waits = (struct waits){0};
        if (events_count)
            thread->events = (struct event_rings){0};
        memset(thread->skipped, 0, sizeof thread->skipped);
    } else {
        thread = thread_new();
    }
    if (thread)
        enlist(thread, sys_clock_ns(CLOCK_THREAD_CPUTIME_ID));
}
