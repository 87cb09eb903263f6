#include "analyzer/stat/accounts.h"

#include <math.h>

bool accounts_value(const struct event *event, const struct usage *usage, double *value)
{
    bool is_whole = event->mode == EVENT_MODE_ANY || event->mode == EVENT_MODE_BOTH;
    if (event_is_clock(event))
        *value = usage->cpu_ns;
    else if (event_is(event, PERF_TYPE_SOFTWARE, PERF_COUNT_SW_PAGE_FAULTS))
        *value = usage->minor_faults + usage->major_faults;
    else if (event_is(event, PERF_TYPE_SOFTWARE, PERF_COUNT_SW_PAGE_FAULTS_MIN))
        *value = usage->minor_faults;
    else if (event_is(event, PERF_TYPE_SOFTWARE, PERF_COUNT_SW_PAGE_FAULTS_MAJ))
        *value = usage->major_faults;
    else if (event_is(event, PERF_TYPE_SOFTWARE, PERF_COUNT_SW_CONTEXT_SWITCHES))
        *value = usage->switches;
    else
        return false;
    return is_whole;
}

static double ns_of(struct timeval time)
{
    return (double)time.tv_sec * 1e9 + (double)time.tv_usec * 1e3;
}

static struct usage children_usage(void)
{
    struct rusage used;
    getrusage(RUSAGE_CHILDREN, &used);
    return (struct usage){.cpu_ns = ns_of(used.ru_utime) + ns_of(used.ru_stime),
                          .user_ns = ns_of(used.ru_utime),
                          .system_ns = ns_of(used.ru_stime),
                          .minor_faults = (double)used.ru_minflt,
                          .major_faults = (double)used.ru_majflt,
                          .switches = (double)(used.ru_nvcsw + used.ru_nivcsw)};
}

static void tend_threads(struct accounts *accounts, const struct target *target, bool is_first)
{
    id_list tids = target_threads(target);
    ARRAY_EACH (tid, tids) {
        uint32_t known = pair_map_find(&accounts->thread_of_tid, (uint64_t)*tid, 0);
        // The thread may end between any two of these, and then what was known of it stands.
        int pid = known == PAIR_MAP_ABSENT ? proc_process_of(*tid) : accounts->threads.items[known].pid;
        AUTO_FREE char *name = proc_name(*tid);
        struct usage now;
        if (!pid || !name || !proc_thread_usage(*tid, &now))
            continue;
        uint32_t index =
            pair_map_intern(&accounts->thread_of_tid, (uint64_t)*tid, 0, accounts->threads.count);
        if (index == accounts->threads.count)
            ARRAY_PUSH(accounts->threads,
                       (struct account){pid, *tid, .first = is_first ? now : (struct usage){0}});
        struct account *thread = &accounts->threads.items[index];
        thread->last = now;
        free(thread->name);
        thread->name = xstrdup(name);
    }
    free(tids.items);
}

void accounts_open(struct accounts *accounts, const struct watch *watch, bool wants_threads)
{
    const struct target *target = watch->target;
    *accounts = (struct accounts){watch, wants_threads || target->tids.count, .children = children_usage()};
    ARRAY_EACH (pid, target->pids) {
        struct usage now = {0};
        proc_process_usage(*pid, &now);
        ARRAY_PUSH(accounts->processes, (struct account){*pid, *pid, NULL, now, now});
    }
    if (accounts->wants_threads)
        tend_threads(accounts, target, true);
}

void accounts_tend(struct accounts *accounts)
{
    struct target target = *accounts->watch->target;
    int child = accounts->watch->child;
    if (target_is_command(&target) && child) {
        target.pids = (id_list){&child, 1, 1};
        if (!accounts->processes.count)
            ARRAY_PUSH(accounts->processes, (struct account){.pid = child, .id = child});
    }
    ARRAY_EACH (process, accounts->processes) {
        proc_process_usage(process->id, &process->last);
        uint64_t resident_bytes = proc_peak_resident_bytes(process->id);
        accounts->resident_bytes = MAX(accounts->resident_bytes, resident_bytes);
    }
    if (accounts->wants_threads)
        tend_threads(accounts, &target, false);
}

static struct usage growth_of(const struct account *account)
{
    struct usage growth = account->last;
    usage_add(&growth, &account->first, -1);
    return growth;
}

static struct usage total_of(const struct accounts *accounts)
{
    const struct target *target = accounts->watch->target;
    struct usage total = {0};
    if (target_is_command(target) && !accounts->watch->child) {
        total = children_usage();
        usage_add(&total, &accounts->children, -1);
        return total;
    }
    ARRAY_EACH (process, accounts->processes) {
        struct usage growth = growth_of(process);
        usage_add(&total, &growth, 1);
    }
    ARRAY_EACH (thread, accounts->threads) {
        struct usage growth = growth_of(thread);
        if (target_is_command(target) || id_list_has(&target->pids, thread->pid))
            total.switches += growth.switches;
        else
            usage_add(&total, &growth, 1);
    }
    return total;
}

static void stand_in(const struct stat_result *result, const struct usage *usage, struct reading *readings)
{
    for (size_t i = 0; i < result->events.count; i++)
        if (result->events.items[i].source != SOURCE_PERF)
            accounts_value(&result->events.items[i].event, usage, &readings[i].value);
}

void accounts_read(const struct accounts *accounts, const struct stat_result *result, struct tally *tally)
{
    struct usage total = total_of(accounts);
    bool is_known = !accounts->watch->target->cpus.count;
    tally->user_ns = is_known ? total.user_ns : NAN;
    tally->system_ns = is_known ? total.system_ns : NAN;
    tally->resident_bytes = MAX(accounts->resident_bytes, accounts->watch->resident_bytes);
    stand_in(result, &total, tally->readings);
}

void accounts_read_threads(const struct accounts *accounts, bool adds_rows, struct stat_result *result)
{
    if (adds_rows) {
        stat_result_drop_threads(result);
        ARRAY_EACH (thread, accounts->threads)
            ARRAY_PUSH(result->threads,
                       (struct stat_thread){thread->pid, thread->id, xstrdup(thread->name ?: ""),
                                            xcalloc(result->events.count, sizeof(struct reading)), false});
    }
    ARRAY_EACH (row, result->threads) {
        uint32_t index = pair_map_find(&accounts->thread_of_tid, (uint64_t)row->tid, 0);
        struct usage growth = index == PAIR_MAP_ABSENT ? (struct usage){NAN, NAN, NAN, NAN, NAN, NAN}
                                                       : growth_of(&accounts->threads.items[index]);
        stand_in(result, &growth, row->readings);
    }
}

void accounts_close(struct accounts *accounts)
{
    ARRAY_EACH (thread, accounts->threads)
        free(thread->name);
    free(accounts->threads.items);
    free(accounts->processes.items);
    pair_map_free(&accounts->thread_of_tid);
}
