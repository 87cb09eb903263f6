// The list of threads, and the beginnings anew.
#include "runtime/store/store.h"
#include "base/sys.h"
#include "runtime/core/procfs.h"

#include <string.h>

// Finished threads beyond these are pooled by start routine.
enum { THREADS_KEPT_APART = 128 };

int store_proc_id(const struct store *store)
{
    return store->proc_id ?: SYS(getpid) == store->process->pid ? PROCFS_SELF : store->process->pid;
}

// Another process cannot read a thread's clock, and /proc knows threads by the reader's numbers, which in
// another pid namespace are not their own.
uint64_t store_thread_cpu_ns(const struct store *store, const struct thread *thread)
{
    if (thread->ended)
        return 0;
    int proc_id = store_proc_id(store);
    if (proc_id == PROCFS_SELF)
        return sys_clock_ns(sys_thread_clock(thread->tid));
    if (proc_id != store->process->pid)
        return 0;
    return procfs_read_numbers(proc_id, thread->tid, "schedstat").items[SCHEDSTAT_RUNNING_NS];
}

uint64_t store_process_cpu_ns(const struct store *store)
{
    return sys_clock_ns(sys_process_clock(store->proc_id ?: store->process->pid));
}

void store_add_thread(struct store *store, struct thread *thread)
{
    struct thread *first = store->first_thread;
    do
        thread->next = first;
    while (!atomic_compare_exchange_weak(&store->first_thread, &first, thread));
}

static bool keep_finished(struct store *store, struct record *record)
{
    struct record *finished = (struct record *)store->finished.data;
    size_t count = store->finished.size / sizeof *record;
    for (size_t i = THREADS_KEPT_APART; i < count; i++)
        if (finished[i].start_routine == record->start_routine) {
            if (!record_merge(&finished[i], record))
                return false;
            finished[i].tid = 0;
            record_free(record);
            return true;
        }
    struct record *room = buffer_extend(&store->finished, sizeof *record);
    return room && memcpy(room, record, sizeof *record);
}

static void unlink_thread(struct store *store, struct thread *thread, struct thread *before)
{
    if (!before) {
        before = thread;
        if (atomic_compare_exchange_strong(&store->first_thread, &before, thread->next))
            return;
    }
    while (before->next != thread)
        before = before->next;
    before->next = thread->next;
}

bool store_remove_thread(struct store *store, struct thread *thread, struct thread *before)
{
    store->moves_begun++;
    store_collect(store, thread);
    thread_update_record(thread, 0);
    struct record record = thread->record;
    record_settle(&record);
    bool is_kept = keep_finished(store, &record);
    if (is_kept)
        unlink_thread(store, thread, before);
    store->moves_done++;
    return is_kept;
}

static void free_finished(struct store *store)
{
    struct buffer records = store->finished;
    store->finished = (struct buffer){0};
    for (size_t i = 0; i < records.size / sizeof(struct record); i++)
        record_free((struct record *)records.data + i);
    buffer_free(&records);
}

static void forget_sums(struct store *store, uint64_t now_ns)
{
    store->moment_count = 0;
    store->lost_samples = store->arcs->lost = 0;
    for (size_t i = 0; i < SOURCE_COUNT; i++)
        memset(&store->metrics[i].losses, 0, sizeof store->metrics[i].losses);
    regions_forget(store->regions, process_active_ns(store->process, now_ns));
}

static void restart_process_times(struct store *store, uint64_t now_ns)
{
    struct process *subject = store->process;
    subject->start_cpu_ns = store_process_cpu_ns(store);
    subject->start_date_ns = sys_clock_ns(CLOCK_REALTIME) - (sys_clock_ns(CLOCK_MONOTONIC) - now_ns);
    subject->start_ns = now_ns;
    subject->helper_ns = subject->watcher_ns = 0;
    subject->flags &= ~(unsigned)(GMON_PROCESS_PAUSED | GMON_PROCESS_TIMELINE_CUT);
    subject->flags |= GMON_PROCESS_RESET | (process_is_paused(subject) ? GMON_PROCESS_PAUSED : 0);
}

void store_forget(struct store *store, uint64_t now_ns)
{
    store->moves_begun++;
    restart_process_times(store, now_ns);
    free_finished(store);
    for (struct thread *thread = store->first_thread; thread; thread = thread->next) {
        store_collect(store, thread);
        record_free(&thread->record);
        thread_restart_times(thread, store_thread_cpu_ns(store, thread), now_ns);
    }
    heap_forget(&store->heap, now_ns);
    forget_sums(store, now_ns);
    store->moves_done++;
}

void store_after_fork(struct store *store, bool are_whole)
{
    if (are_whole) {
        free_finished(store);
        tree_free(&store->tree);
    }
    store->finished = (struct buffer){0};
    store->tree = (struct tree){0};
    store->first_thread = NULL;
    store->moves_begun = store->moves_done = 0;
    store->has_ended = false;
    store->watcher = 0;
    store->saved = (struct save_state){0};
    forget_sums(store, sys_clock_ns(CLOCK_MONOTONIC));
    lock_release(&store->lock);
    lock_release(&store->saving);
}
