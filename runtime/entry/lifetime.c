#include "runtime/entry/lifetime.h"
#include "base/pages.h"
#include "base/sys.h"
#include "runtime/control/control.h"
#include "runtime/control/sources.h"
#include "runtime/control/watcher.h"
#include "runtime/core/complain.h"
#include "runtime/entry/interpose/real.h"
#include "runtime/entry/run.h"
#include "runtime/entry/signals/signals.h"
#include "runtime/save/save.h"
#include "runtime/sources/rewrite/stubs.h"
#include "runtime/unwind/walk.h"

#include <errno.h>
#include <pthread.h>
#include <stdlib.h>
#include <sys/auxv.h>
#include <sys/mman.h>
#include <unistd.h>

static atomic_bool is_exiting;

// A sanitizer that finds a fault leaves by a system call of its own.
__attribute__((weak)) EXPORT void __sanitizer_set_death_callback(void (*callback)(void));

struct last_save {
    struct ending ending;
    const ucontext_t *where;
    bool is_dying;
};

static void end(void *argument)
{
    struct last_save *last = argument;
    control_catch_up();
    sources_stop();
    bool is_locked = save_lock(true);
    store.has_ended = true;
    if (is_locked)
        watcher_stop();
    if (last->where && this_sampling()) {
        walk_stack(last->where, &this_thread->bounds, &this_sampling()->stack);
        last->ending.stack = &this_sampling()->stack;
    }
    save_at_end(&last->ending);
    if (last->is_dying)
        save_expect_death();
    if (is_locked)
        save_unlock();
}

void process_end(enum gmon_ending ending, int code, const ucontext_t *where)
{
    if (process_is_profiled())
        guest_run(end, &(struct last_save){{ending, code, NULL}, where, .is_dying = false});
}

void process_die(int signal, const ucontext_t *where)
{
    if (process_is_profiled())
        guest_run(end, &(struct last_save){{GMON_SIGNALLED, signal, NULL}, where, .is_dying = true});
}

static void watch_again(void *unused)
{
    (void)unused;
    store.has_ended = false;
    watcher_start(false);
}

void process_lives_on(void)
{
    if (process_is_profiled())
        guest_run(watch_again, NULL);
}

static void end_by_exit(void *unused, int status)
{
    (void)unused;
    process_end(GMON_EXITED, status & 0xff, NULL);
}

static void end_by_sanitizer(void)
{
    end_by_exit(NULL, EXIT_FAILURE);
}

// A handler that is registered now runs when every module's destructors have.
__attribute__((destructor)) static void end_after_destructors(void)
{
    is_exiting = true;
    if (process.started && __cxa_atexit(end_by_exit, NULL, NULL) != 0)
        end_by_exit(NULL, EXIT_SUCCESS);
}

static void end_unless_ended(void *unused, int status)
{
    if (!is_exiting)
        end_by_exit(unused, status);
}

// Registered this early, the handler runs last of all.
void process_note_starter(uintptr_t address)
{
    static atomic_bool expected;
    if (process.started && !place_holds(modules_executable(), address) && !atomic_exchange(&expected, true))
        __cxa_atexit(end_unless_ended, NULL, NULL);
}

// hprof run leaves a process alone while it has no start time, since a new child still has its parent's
// counts.
static void take_identity(void)
{
    process.start_ns = 0;
    int pid = (int)SYS(getpid);
    process.parent_pid = process.pid && pid != 1 ? process.pid : (int)SYS(getppid);
    process.pid = pid;
    process.parent_key = process.key;
    process.key = run_random_id();
    process.start_cpu_ns = store_process_cpu_ns(&store);
    process.helper_ns = process.watcher_ns = 0;
}

// After the clocks have started, which can block for a while.
static void start_elapsed_time(void)
{
    process.start_date_ns = sys_clock_ns(CLOCK_REALTIME);
    process.start_ns = sys_clock_ns(CLOCK_MONOTONIC);
}

// Whether a fork succeeded is known only to its child.
static void before_fork(void)
{
    watcher_notice_orphaning();
    if (!process.forks) {
        long page =
            SYS(mmap, 0, sizeof *process.forks, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
        process.forks = sys_failed(page) ? NULL : (_Atomic uint64_t *)page;
    }
}

static void after_fork_in_child(void)
{
    uint64_t mask = guest_block_signals();
    struct arc_table *arcs = arcs_suspend();
    int hidden_signal = signals_of_this_thread();
    if (process.forks) {
        *process.forks += !process.file_each;
        SYS(munmap, process.forks, sizeof *process.forks);
        process.forks = NULL;
    }
    take_identity();
    process.flags &= ~(unsigned)GMON_PROCESS_SHORTENED;
    process.flags |= GMON_PROCESS_FORKED;
    run_after_fork();
    sources_fork();
    signals_after_fork();
    struct thread *thread = threads_after_fork() ?: threads_new();
    if (thread)
        thread->start.hidden_signal = hidden_signal;
    thread_begin_first(thread, sys_clock_ns(CLOCK_THREAD_CPUTIME_ID), &mask);
    start_elapsed_time();
    control_after_fork();
    watcher_after_fork();
    arcs_resume(arcs);
    guest_set_mask(mask);
}

static void start(uint64_t *mask)
{
    uint64_t thread_cpu_ns = sys_clock_ns(CLOCK_THREAD_CPUTIME_ID);
    take_identity();
    process.early_ns = process.start_cpu_ns;
    process.page_size = getauxval(AT_PAGESZ);
    process.peak_bytes = pages_peak_bytes();
    process.flags = process.is_under_valgrind ? GMON_PROCESS_UNDER_VALGRIND : 0;
    cpu_start();
    complain_start();
    modules_start();
    if (!modules_executable())
        return;
    bool is_first = run_join();
    if (!walk_start(stubs_exit))
        process.flags |= GMON_PROCESS_FRAME_POINTERS;
    control_start();
    sources_start();
    save_start();
    signals_start();
    pthread_atfork(before_fork, NULL, after_fork_in_child);
    __cxa_at_quick_exit(end_by_exit, NULL);
    if (__sanitizer_set_death_callback)
        __sanitizer_set_death_callback(end_by_sanitizer);
    process.started = true;
    thread_begin_first(threads_new(), thread_cpu_ns, mask);
    start_elapsed_time();
    watcher_start(is_first);
    control_switch_hooks();
    process_note_starter((uintptr_t)process_start);
}

// hprof run may have loaded the runtime beside another C library. In a simulation, Valgrind counts the calls.
static bool should_start(void)
{
    process.is_under_valgrind = cpu_is_under_valgrind();
    return real_libc_is_glibc() && modules_first_runtime_is_this_one() &&
           !(process.is_under_valgrind && run_getenv(environ, RUN_SIMULATED_VARIABLE));
}

void process_start(void)
{
    static atomic_bool begun;
    // A library that does not need libc can be initialised before it.
    if (!environ || atomic_exchange(&begun, true))
        return;
    int saved_errno = errno;
    uint64_t mask = guest_block_signals();
    struct arc_table *arcs = arcs_suspend();
    real_functions();
    if (should_start())
        start(&mask);
    arcs_resume(arcs);
    guest_set_mask(mask);
    errno = saved_errno;
}

// The earliest constructor of its module. __gmon_start__ usually comes earlier still.
__attribute__((section(".init_array.00000"), used)) static void (*start_early)(void) = process_start;
