#include "analyzer/stat/measure.h"
#include "analyzer/stat/accounts.h"
#include "analyzer/stat/counters.h"
#include "base/sys.h"

#include <sys/wait.h>

struct run {
    const struct stat_request *request;
    struct stat_result *result;
    struct watch *watch;
    struct counters *counters;
    struct accounts accounts;
    bool polls; // /proc must be read while the run lasts.
    struct tally latest;
};

// Returns whether any event needs the kernel's accounts.
static bool choose_sources(const struct target *target, struct stat_result *result)
{
    bool any = false;
    double ignored;
    ARRAY_EACH (event, result->events)
        if (event->refusal && !target->cpus.count &&
            accounts_value(&event->event, &(struct usage){0}, &ignored)) {
            event->source = target_is_command(target) ? SOURCE_GETRUSAGE : SOURCE_PROC;
            event->is_user_only = false;
            any = true;
        }
    return any;
}

static void take_tally(struct run *run)
{
    struct tally before = run->latest, *now = &run->latest;
    *now = (struct tally){.elapsed_ns = (double)(sys_clock_ns(CLOCK_MONOTONIC) - run->watch->start_ns)};
    counters_read(run->counters, now);
    accounts_read(&run->accounts, run->result, now);
    if (!run->request->interval_ns)
        return;
    size_t count = run->result->events.count, size = count * sizeof *now->readings;
    struct stat_interval interval = {now->elapsed_ns, now->elapsed_ns - before.elapsed_ns,
                                     xmemdup(now->readings, size, size)};
    for (size_t i = 0; i < count; i++) {
        reading_add(&interval.readings[i], &before.readings[i], -1);
        interval.readings[i].value =
            MAX(interval.readings[i].value, 0); // /proc rounds, and getrusage less so.
    }
    ARRAY_PUSH(run->result->intervals, interval);
    run->request->show_interval(run->result, run->request->context);
}

static void follow(struct run *run)
{
    struct watch *watch = run->watch;
    uint64_t step_ns = run->request->interval_ns, due_ns = step_ns ? watch->start_ns + step_ns : UINT64_MAX;
    const id_list *fds = counters_fds(run->counters);
    for (bool goes_on = true; goes_on;) {
        goes_on = watch_wait(watch, fds->items, fds->count, due_ns);
        // The command may have left its last counts just now; a running process's new threads have none.
        if (goes_on)
            counters_tend(run->counters);
        else if (target_is_command(watch->target))
            counters_finish(run->counters);
        if (run->polls)
            accounts_tend(&run->accounts);
        if (!goes_on || watch->now_ns >= due_ns)
            take_tally(run);
        while (due_ns <= watch->now_ns)
            due_ns += step_ns;
    }
}

static bool measure_once(const struct stat_request *request, struct watch *watch, struct stat_result *result,
                         struct error *err)
{
    const struct target *target = request->target;
    struct run run = {request, result, watch, .counters = counters_open(target, request->per_thread, result)};
    bool stands_in = choose_sources(target, result);
    bool adds_rows = request->per_thread && !counters_know_threads(run.counters);
    bool wants_threads = stands_in || adds_rows;
    run.polls = target_has_tasks(target) || target->seconds > 0 ||
                (wants_threads && (request->per_thread || request->interval_ns));
    accounts_open(&run.accounts, watch, run.polls && wants_threads);
    bool started = watch_start(watch, err);
    if (started) {
        follow(&run);
        if (request->per_thread)
            accounts_read_threads(&run.accounts, adds_rows, result);
        result->lacks_threads |= adds_rows;
        watch_stop(watch);
        if (!result->runs.count || !(watch->was_interrupted || WIFSIGNALED(watch->status)))
            ARRAY_PUSH(result->runs, run.latest);
        result->status = watch->status ?: result->status;
    }
    accounts_close(&run.accounts);
    counters_close(run.counters);
    return started;
}

bool stat_measure(const struct stat_request *request, struct stat_result *result, struct error *err)
{
    *result = (struct stat_result){.subject = target_describe(request->target)};
    result->kind_count = event_core_kinds(result->kinds);
    for (size_t i = 0; i < request->event_count; i++)
        ARRAY_PUSH(result->events, (struct stat_event){.event = request->events[i],
                                                       .refusal = event_check_counter(&request->events[i])});
    struct watch watch;
    if (!watch_open(&watch, request->target, err))
        return false;
    bool ok = true;
    while (ok && result->runs.count < request->runs && !watch.was_interrupted && !WIFSIGNALED(watch.status))
        ok = measure_once(request, &watch, result, err);
    watch_close(&watch);
    return ok;
}
