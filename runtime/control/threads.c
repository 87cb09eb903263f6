#include "runtime/control/threads.h"
#include "base/pages.h"
#include "base/sys.h"
#include "runtime/core/descriptors.h"
#include "runtime/core/procfs.h"
#include "runtime/sources/blocks/blocks.h"

#include <errno.h>
#include <pthread.h>
#include <string.h>
#include <sys/prctl.h>

// A thread that was off the CPU for less than this is not worth asking the kernel about.
enum { NOTABLE_ABSENCE_NS = 5000000 };

static atomic_size_t new_threads, survivors; // Since, and at, the last reaping.
extern void *__libc_stack_end;

struct thread *threads_new(void)
{
    struct thread *thread = pages_get(sizeof *thread);
    if (thread && !process.is_under_valgrind && (!store.first_thread || pages_are_plentiful()))
        thread->sampling = pages_get(sizeof *thread->sampling);
    return thread;
}

void threads_discard(struct thread *thread)
{
    arcs_free(&thread->arcs);
    blocks_end_thread(thread->counters);
    pages_put(thread->sampling, sizeof *thread->sampling);
    pages_put(thread, sizeof *thread);
}

void threads_enlist(struct thread *thread, uint64_t cpu_ns)
{
    thread->tid = (int)SYS(gettid);
    thread->start_cpu_ns = cpu_ns;
    thread->guest = (struct guest_thread){.own_since_ns = cpu_ns};
    record_init(&thread->record);
    thread->record.tid = thread->tid;
    thread->record.thread_count = 1;
    SYS(prctl, PR_GET_NAME, thread->record.name);
    if (!thread->bounds.high)
        thread->bounds.low = thread->bounds.high =
            thread->tid == process.pid ? (uintptr_t)__libc_stack_end : (uintptr_t)pthread_self();
    struct sampling *sampling = thread->sampling;
    if (sampling) {
        thread->guest.stack_top = sampling->private_stack + sizeof sampling->private_stack;
        sampling->clocks = (struct clocks){.tid = thread->tid, .events = &sampling->events};
    }
    this_thread = thread;
    guest_thread = &thread->guest;
    blocks_begin_thread(&thread->counters);
}

void threads_begin_measuring(struct thread *thread)
{
    if (thread->sampling)
        thread->record.first_clock = clocks_source(&thread->sampling->clocks);
    thread->record.start_ns = thread->seen_ns = sys_clock_ns(CLOCK_MONOTONIC);
    guest_end_own_time(&thread->guest);
    thread->guest.unweighed_own_ns = 0;
    new_threads++;
    store_add_thread(&store, thread);
}

static long read_queued_time(void *argument)
{
    struct record *record = argument;
    struct procfs_numbers times = procfs_read_numbers(PROCFS_SELF, record->tid, "schedstat");
    record->queued_ns = times.items[SCHEDSTAT_QUEUED_NS];
    return times.count < 0 ? times.count : 0;
}

void threads_end_measuring(struct thread *thread)
{
    if (thread->sampling)
        clocks_stop(&thread->sampling->clocks);
    SYS(prctl, PR_GET_NAME, thread->record.name);
    thread->seen_ns = sys_clock_ns(CLOCK_MONOTONIC);
    uint64_t cpu_ns = less_or_zero(thread->guest.seen_cpu_ns, thread->start_cpu_ns);
    if (thread->seen_ns > thread->record.start_ns + cpu_ns + NOTABLE_ABSENCE_NS && !process.is_under_valgrind)
        descriptors_lend(read_queued_time, &thread->record);
    thread->ended = true;
}

bool threads_need_reaping(void)
{
    return new_threads > 1 + survivors / 4;
}

void threads_reap(void)
{
    new_threads = survivors = 0;
    for (struct thread *thread = store.first_thread, *before = NULL, *next; thread; thread = next) {
        next = thread->next;
        bool gone = (thread->ended || thread->adopted) && SYS(tgkill, process.pid, thread->tid, 0) == -ESRCH;
        if (gone)
            thread->ended = true;
        if (!gone || !store_remove_thread(&store, thread, before)) {
            before = thread;
            survivors++;
            continue;
        }
        if (thread->sampling)
            clocks_stop(&thread->sampling->clocks);
        threads_discard(thread);
    }
}

void threads_reap_if_due(void)
{
    if (threads_need_reaping() && lock_take(&store.lock, 0)) {
        threads_reap();
        lock_release(&store.lock);
    }
}

struct thread *threads_after_fork(void)
{
    // If another thread was at work in the store, its half-changed structures are left alone.
    bool is_whole = lock_is_free(&store.lock);
    struct thread *thread = this_thread;
    for (struct thread *other = store.first_thread, *next; is_whole && other; other = next) {
        next = other->next;
        record_free(&other->record);
        if (other != thread)
            threads_discard(other);
    }
    store_after_fork(&store, is_whole);
    if (!thread)
        return NULL;
    // Its tables stay, since a hook may be half done beneath a signal handler that forked.
    arcs_take(&arcs_shared, &thread->arcs, NULL, NULL);
    thread->queue.taken = thread->queue.put;
    thread->waits = (struct waits){0};
    if (thread->sampling && events_count)
        thread->sampling->events = (struct event_rings){0};
    if (thread->sampling)
        memset(thread->sampling->skipped, 0, sizeof thread->sampling->skipped);
    return thread;
}
