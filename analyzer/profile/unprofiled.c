#include "analyzer/profile/unprofiled.h"

// Loading a program, saving its profile and ending it take this much without anything being amiss.
#define USUAL_START_NS 20e6
#define USUAL_END_NS 20e6
#define USUAL_END_OF_EACH_NS 3e6
#define USUAL_END_SHARE 0.05

static int by_process_then_start(const void *left, const void *right)
{
    const struct gmon_process *a = *(const struct gmon_process *const *)left;
    const struct gmon_process *b = *(const struct gmon_process *const *)right;
    return COMPARE(a->setting.run, b->setting.run) ?: COMPARE(a->pid, b->pid) ?: COMPARE(a->start_ns, b->start_ns);
}

static void charge(struct builder *builder, struct profile_process *process, uint32_t function, double ns)
{
    struct profile *profile = builder->profile;
    builder->runs.current = process->run;
    builder_charge(builder, builder_node(builder, 0, (struct frame){.function = function}), METRIC_CPU,
                   (struct cost){.amount = ns});
    process->cpu_ns += ns;
    profile->cpu_ns += ns;
}

// A process's clock runs on through exec. Returns where it stood when the one before this program ended.
static uint64_t clock_before(const struct gmon_process *const *order, size_t at)
{
    const struct gmon_process *process = order[at], *earlier = at ? order[at - 1] : NULL;
    bool follows_exec = earlier && earlier->pid == process->pid &&
                        earlier->setting.run == process->setting.run && earlier->ending == GMON_EXECUTED;
    return follows_exec ? MIN(earlier->end_clock_ns, process->end_clock_ns) : 0;
}

static struct profile_process *find_entry(struct profile *profile, size_t first,
                                          const struct gmon_process *process)
{
    for (size_t i = first; i < profile->processes.count; i++)
        if (profile->processes.items[i].pid == process->pid &&
            profile->processes.items[i].start_ns == process->start_ns)
            return &profile->processes.items[i];
    return NULL;
}

// hprof run's account is of one run, and of the whole of it.
static bool can_compare_with_outcome(const struct builder *builder, const struct gmon_file *file)
{
    for (size_t i = 0; i < file->process_count; i++)
        if (file->processes[i].setting.run || !file->processes[i].end_clock_ns ||
            file->processes[i].flags & (GMON_PROCESS_PAUSED | GMON_PROCESS_RESET))
            return false;
    return !builder->request->process;
}

void unprofiled_add_file(struct builder *builder, const struct gmon_file *file, size_t first)
{
    SLICE_EACH (process, file->processes, file->process_count)
        if (process->flags & GMON_PROCESS_LOST_END || gmon_lost_its_end(process, &file->outcome))
            builder->profile->gaps |= PROFILE_LOST_END;
    if (builder->request->thread)
        return;
    AUTO_FREE const struct gmon_process **order = xcalloc(file->process_count, sizeof(void *));
    for (size_t i = 0; i < file->process_count; i++)
        order[i] = &file->processes[i];
    qsort(order, file->process_count, sizeof(void *), by_process_then_start);
    double clocked_ns = 0;
    bool is_cut_short = false;
    for (size_t i = 0; i < file->process_count; i++) {
        double before_ns = (double)clock_before(order, i), early_ns = (double)order[i]->early_ns - before_ns;
        struct profile_process *entry =
            early_ns >= USUAL_START_NS ? find_entry(builder->profile, first, order[i]) : NULL;
        if (entry)
            charge(builder, entry, builder_before_start(builder), early_ns);
        is_cut_short |= order[i]->pid == file->outcome.pid && order[i]->ending == GMON_RUNNING;
        clocked_ns += (double)order[i]->end_clock_ns - before_ns;
    }
    double missing_ns = (double)file->outcome.cpu_ns - clocked_ns;
    double usual_ns =
        USUAL_END_NS + USUAL_END_OF_EACH_NS * (double)file->process_count + USUAL_END_SHARE * clocked_ns;
    if (missing_ns > (is_cut_short ? 0 : usual_ns) && can_compare_with_outcome(builder, file))
        charge(builder, &builder->profile->processes.items[first], builder_not_profiled(builder), missing_ns);
}

void unprofiled_advise(struct builder *builder)
{
    if (builder->before_start != PROFILE_NONE)
        builder_warn(builder,
                     "[before hprof started] is CPU time that has no stacks or counts: the loader's, "
                     ".preinit_array's, or that of a program that came before exec.");
    if (builder->not_profiled != PROFILE_NONE)
        builder_warn(builder,
                     "[not profiled] is CPU time that the kernel counted and the profile lacks: after a "
                     "process's last save, or in a program that is static, setuid or not built on glibc.");
    if (builder->profile->gaps & PROFILE_LOST_END)
        builder_warn(builder,
                     "The program exited without saving, so the profile ends at its last checkpoint, and "
                     "later calls are lost. It may have lost the right to write the file, or have left by a "
                     "system call of its own.");
}
