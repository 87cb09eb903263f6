#include "runtime/core/descriptors.h"
#include "base/pages.h"
#include "base/sys.h"
#include "runtime/core/cpu.h"
#include "runtime/core/process.h"

#include <errno.h>
#include <sched.h>

enum { STACK_SIZE = 64 << 10, MOST_NEEDED = 4 };

struct job {
    long (*work)(void *);
    void *argument;
    bool make_room;
    long result;
};

static void run_job(void *argument)
{
    struct job *job = argument;
    job->result = job->make_room ? -EMFILE : job->work(job->argument);
    if (job->result == -EMFILE) {
        for (int fd = 0; fd < MOST_NEEDED; fd++)
            SYS(close, fd);
        job->result = job->work(job->argument);
    }
    process.helper_ns += sys_clock_ns(CLOCK_THREAD_CPUTIME_ID);
}

long descriptors_lend(long (*work)(void *), void *argument)
{
    struct job job = {work, argument, .make_room = process_has_one_thread()};
    if (process.is_under_valgrind) // It ends a program that asks for such a task.
        return work(argument);
    if (job.make_room && (job.result = work(argument)) != -EMFILE)
        return job.result;
    char *stack = pages_get(STACK_SIZE);
    unsigned long flags = CLONE_VM | CLONE_THREAD | CLONE_SIGHAND | CLONE_VFORK | CLONE_UNTRACED;
    bool helped = stack && cpu_clone(flags, stack + STACK_SIZE, NULL, run_job, &job, NULL) > 0;
    pages_put(stack, STACK_SIZE);
    // Emulators and limits on processes refuse the helper. The profile matters more than the small risk.
    return helped || job.make_room ? job.result : work(argument);
}
