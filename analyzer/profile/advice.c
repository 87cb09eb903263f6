#include "analyzer/profile/advice.h"
#include "analyzer/profile/distortion.h"
#include "analyzer/profile/namesakes.h"
#include "analyzer/profile/ranks.h"
#include "analyzer/profile/unprofiled.h"
#include "analyzer/util/text.h"

#include <inttypes.h>

static void advise_on_lost_module(struct builder *builder, const struct profile_module *module)
{
    const char *what =
        module->state == PROFILE_MODULE_REBUILT ? "has changed since the run" : "cannot be read";
    if (module->is_system)
        builder_warn(builder, "%s %s, so its functions have no names. Make the report where the program ran.",
                     module->path, what);
    else if (!(module->is_executable && builder->told_of_rebuild))
        builder_warn(builder, "%s %s, so the names recorded in the profile stand in. %s", module->path, what,
                     module->state == PROFILE_MODULE_REBUILT
                         ? "Run the program again for a profile of the present build."
                         : "For source lines, put that build beside the profile.");
}

static void advise_on_modules(struct builder *builder)
{
    for (size_t i = 0; i < builder->images.count; i++) {
        const struct image *image = &builder->images.items[i];
        struct profile_module *module = &builder->profile->modules.items[i];
        if (!image->is_used || image->is_kernels || image->is_generated)
            continue;
        module->has_unreadable_lines =
            module->state == PROFILE_MODULE_FOUND && !module->is_system && module_debug_problem(image->code);
        if (module->state != PROFILE_MODULE_FOUND)
            advise_on_lost_module(builder, module);
        else if (module->is_system && i != builder->profile->program)
            continue;
        else if (module->has_unreadable_lines)
            builder_warn(builder, "The debug information of %s cannot all be read, so %s may be missing: %s.",
                         lbasename(module->path),
                         module_info(image->code)->is_stripped ? "names and source lines" : "source lines",
                         module_debug_problem(image->code));
        else if (module_info(image->code)->is_stripped)
            builder_warn(builder, "%s is stripped, so its functions show as addresses. %s",
                         lbasename(module->path),
                         module->is_system ? "Install its debug symbols." : "Link it without -s or strip.");
        else if (!module->is_system && !module_info(image->code)->has_debug_info)
            builder_warn(builder,
                         "%s was built without -g, so it has no source lines. Add -g when compiling.",
                         lbasename(module->path));
    }
}

static double unsampled_percent(const struct profile *profile)
{
    return 100 * profile->metrics.items[METRIC_CPU].unsampled / MAX(profile->cpu_ns, 1);
}

static void advise_on_losses(struct builder *builder)
{
    const struct profile *profile = builder->profile;
    if (builder->lost_calls)
        builder_warn(builder,
                     "%" PRIu64 " calls could not be recorded, so counts may be too low. The program "
                     "may have run out of memory.",
                     builder->lost_calls);
    if (builder->lost_samples)
        builder_warn(builder,
                     "%" PRIu64
                     " samples could not be recorded, because a checkpoint took too long or memory "
                     "ran out. Try a lower -F, or --checkpoint=0.",
                     builder->lost_samples);
    if (builder->process_flags & GMON_PROCESS_SHORTENED)
        builder_warn(builder,
                     "Stacks were shortened to stay within the profiler's memory, so callers' totals "
                     "may be too low. Counts and the total time are right.");
    if (builder->process_flags & GMON_PROCESS_FRAME_POINTERS)
        builder_warn(builder,
                     "The program's unwind tables could not be read, so stacks follow frame pointers "
                     "and may skip callers. Link it with -Wl,--eh-frame-hdr.");
    if (builder->process_flags & GMON_PROCESS_PAUSED)
        builder_warn(
            builder,
            "Profiling was paused for a while, and the calls and CPU time of that part are left out.");
    if (builder->process_flags & GMON_PROCESS_RESET)
        builder_warn(builder, "The profile was reset, so what ran before that is left out.");
    if (builder->process_flags & GMON_PROCESS_TIMELINE_CUT)
        builder_warn(builder,
                     "The timeline filled up and lacks the later samples; totals have them all. Lower -F.");

    double incomplete = 100 * builder->incomplete_ns / MAX(profile->cpu_ns - profile->overhead_ns, 1);
    // A sample or two during exec or in the loader says nothing of how the program was built.
    if (incomplete >= 1 && incomplete / 100 * (double)profile->samples > 2)
        builder_warn(
            builder,
            "For %.0f%% of the time the outer callers were not found, so their totals are too "
            "low. %s",
            incomplete,
            builder->process_flags & GMON_PROCESS_COPY_TOO_SMALL
                ? "Stacks were deeper than the part that is copied: raise --stack-size, up to 63, or start "
                  "the program with `hprof run`, which has no such limit."
                : "Usually some code lacks unwind tables: compile with -fasynchronous-unwind-tables.");
    if (builder->process_flags & GMON_PROCESS_KERNEL_DENIED && unsampled_percent(profile) >= 5)
        builder_warn(builder, "Sampling in kernel mode was not permitted, so system time is [unsampled]. It "
                              "needs root, CAP_PERFMON, or sysctl kernel.perf_event_paranoid=1.");
    if (builder->forks > builder->forked && !builder->request->process && !builder->request->thread) {
        uint64_t missing = builder->forks - builder->forked;
        builder_warn(builder,
                     "%" PRIu64 " child process%s missing: killed by SIGKILL, still running, or saved "
                     "in a file that was not named.",
                     missing, missing == 1 ? " is" : "es are");
    }
}

// Where the runtime did less, so as to leave the program alone.
static void advise_on_limits(struct builder *builder)
{
    if (builder->process_flags & GMON_PROCESS_UNDER_VALGRIND)
        builder_warn(builder, "The program ran under Valgrind, so its calls were counted but no samples were "
                              "taken. For times, run it by itself.");
    if (builder->process_flags & GMON_PROCESS_CALLS_MISSED)
        builder_warn(builder,
                     "A library was loaded with dlmopen or RTLD_DEEPBIND in a way that hides some of its "
                     "calls, such as its constructors', so its counts may be too low.");
    if (builder->process_flags & GMON_PROCESS_NO_SIGNAL_LEFT && unsampled_percent(builder->profile) >= 1)
        builder_warn(builder,
                     "A thread blocked or awaited every signal that could bring samples, so its time is "
                     "[unsampled]. `hprof run -p` samples from outside, without signals.");
}

// `hprof run` also samples a static program from outside, but sees how it ends.
static bool was_attached(const struct profile *profile)
{
    ARRAY_EACH (process, profile->processes)
        if (process->ending == GMON_EXITED || process->ending == GMON_SIGNALLED)
            return false;
    return true;
}

// The caller frees it.
static char *remedy_for_few_samples(const struct builder *builder)
{
    const struct profile *profile = builder->profile;
    const struct profile_process *main =
        profile->main_process == PROFILE_NONE ? NULL : &profile->processes.items[profile->main_process];
    if (builder->process_flags & GMON_PROCESS_ATTACHED && was_attached(profile))
        return xstrdup("Stay attached for longer, or raise -F.");
    if (profile->timeout_ns)
        return xstrdup("Raise --timeout.");
    if (main && main->ending == GMON_SIGNALLED)
        return xstrdup("A signal cut the run short.");
    if (main && main->ending == GMON_EXITED && main->ending_code)
        return xasprintf("The program exited with status %" PRIu32 ": see that it did its work.",
                         main->ending_code);
    return xasprintf("Give the program a larger input, or add up runs with `hprof run --repeat %zu`.",
                     MAX(profile->runs.count, 10) * 10);
}

// The kernel's run-queue time tells a busy machine from a program that waits.
static void advise_on_absence(struct builder *builder)
{
    const struct profile *profile = builder->profile;
    double all_ns = 0, longest_ns = 0, percent = 100 * profile->cpu_ns / profile->elapsed_ns;
    ARRAY_EACH (thread, profile->threads) {
        all_ns += thread->queued_ns;
        longest_ns = MAX(longest_ns, thread->queued_ns / (double)MAX(thread->count, 1));
    }
    // Threads may have queued at the same time or one after another, so the truth lies between these two.
    double half_ns = (profile->elapsed_ns - profile->cpu_ns) / 2;
    if (longest_ns * (double)profile->runs.count > half_ns)
        builder_warn(builder,
                     "The machine was busy: the program had a CPU for %.0f%% of the elapsed time, and mostly "
                     "waited for its turn. CPU times still hold, but the elapsed time says little.",
                     percent);
    else
        builder_warn(
            builder,
            "The program mostly waited (for %sinput, a timer or a disk): it computed for %.0f%% of the "
            "elapsed time. Only that part is shown; `hprof run --wall` shows where it waits.",
            all_ns > half_ns ? "a free CPU, " : "", percent);
}

static void advise_on_time(struct builder *builder)
{
    enum { ENOUGH_SAMPLES = 100 }; // With fewer, a share can be off by more than 10 points.
    const struct profile *profile = builder->profile;
    bool is_narrowed = builder->request->thread || builder->request->process;
    if (!profile->estimated && !is_narrowed && !profile->waiting && profile->elapsed_ns > 2.5e8 &&
        profile->cpu_ns < profile->elapsed_ns / 3 && !(builder->process_flags & GMON_PROCESS_PAUSED))
        advise_on_absence(builder);
    if (profile->waiting && profile->waiting->whole.amount > profile->cpu_ns)
        return;
    AUTO_FREE char *remedy = remedy_for_few_samples(builder);
    if (profile->samples == 0 && builder->process_flags & GMON_PROCESS_PAUSED)
        builder_warn(builder, "No samples were taken while profiling was on. See that the program calls "
                              "hprof_start, or outlasts --delay.");
    else if (profile->samples == 0)
        builder_warn(builder,
                     "No samples were taken, so no function has any time: the run was too short%s. %s",
                     profile->estimated ? ", or spent in shared libraries" : "", remedy);
    else if (profile->samples < ENOUGH_SAMPLES)
        builder_warn(builder, "Too few samples (%" PRIu64 ") to rank functions whose times are close. %s",
                     profile->samples, remedy);
}

static void advise_on_clock(struct builder *builder)
{
    const struct profile *profile = builder->profile;
    const char *reason = NULL;
    ARRAY_EACH (note, profile->notes)
        if (strcmp(note->name, GMON_NOTE_CYCLES_SHORTFALL) == 0 && (!reason || !*reason))
            reason = note->text;
    if (reason && (*reason || profile->clock != GMON_CLOCK_CYCLES))
        builder_warn(builder, "--clock=cycles was asked for, but another clock took over: %s.",
                     *reason ? reason : "the threads were too short for the counter");
}

static void advise_on_rate(struct builder *builder)
{
    enum { LEAST_TO_JUDGE = 200 };
    const struct profile *profile = builder->profile;
    double seconds = (profile->cpu_ns - profile->overhead_ns) / 1e9, expected = profile->frequency * seconds;
    if (expected >= LEAST_TO_JUDGE && (double)profile->samples < 0.6 * expected && profile->samples)
        builder_warn(builder, "%.0f samples were taken per CPU second, not %" PRIu32 ": %s.",
                     (double)profile->samples / seconds, profile->frequency,
                     profile->clock == GMON_CLOCK_TIMER
                         ? "without perf_event, the timer fires at most once per kernel tick"
                         : "this machine cannot keep up, or much of the time was in the kernel, which is "
                           "sampled once per tick");
}

static bool had_counting_off(const struct profile *profile)
{
    ARRAY_EACH (note, profile->notes)
        if (strcmp(note->name, "options") == 0 && strstr(note->text, "HPROF_NO_COUNTS=1"))
            return true;
    return false;
}

static bool compiler_has_hooks(const char *compiler)
{
    return !compiler || !(strstr(compiler, "rustc") || starts_with(compiler, "Go"));
}

static const char *counting_advice(const struct builder *builder)
{
    if (builder->profile->simulation.simulator && !profile_cpu(builder->profile)->runs)
        return builder->profile->arcs.count ? NULL : "record with hprof run --simulate, which uses Callgrind";
    const struct profile *profile = builder->profile;
    const struct profile_module *program = profile_program(profile);
    if (program->is_system || !compiler_has_hooks(program->compiler))
        return NULL;
    if (had_counting_off(profile))
        return "record without --no-counts";
    // Another build says nothing of how this one was compiled.
    if (!program->has_hooks && program->state != PROFILE_MODULE_FOUND && !builder->request->earlier)
        return NULL;
    if (program->shuts_out_runtime && !profile->estimated)
        return program->has_hooks ? "link again after `eval \"$(hprof env)\"`"
                                  : "build with -pg after `eval \"$(hprof env)\"`";
    if (builder->process_flags & GMON_PROCESS_ATTACHED)
        return program->has_hooks ? "start the program with `hprof run`"
                                  : "compile with -pg and start the program with `hprof run`";
    if (!program->has_hooks)
        return "compile with -pg";
    return builder->process_flags & (GMON_PROCESS_PAUSED | GMON_PROCESS_RESET)
               ? "have profiling on for longer"
               : NULL;
}

static void note_gaps(struct builder *builder)
{
    struct profile *profile = builder->profile;
    profile->incomplete_ns = builder->incomplete_ns;
    if (builder->lost_calls || builder->lost_samples || builder->process_flags & GMON_PROCESS_CALLS_MISSED)
        profile->gaps |= PROFILE_LOST_RECORDS;
    if (builder->forks != builder->forked)
        profile->gaps |= PROFILE_LOST_PROCESS;
    if (builder->process_flags & (GMON_PROCESS_PAUSED | GMON_PROCESS_RESET))
        profile->gaps |= PROFILE_PAUSED;
    if (builder->process_flags & (GMON_PROCESS_SHORTENED | GMON_PROCESS_FRAME_POINTERS))
        profile->gaps |= PROFILE_SKIPS_CALLERS;
}

void advice_add(struct builder *builder)
{
    note_gaps(builder);
    builder->profile->counting_advice = counting_advice(builder);
    ranks_warn_of_gaps(builder);
    advise_on_modules(builder);
    namesakes_warn_of_folded(builder);
    advise_on_losses(builder);
    advise_on_limits(builder);
    unprofiled_advise(builder);
    if (builder->profile->metrics.items[METRIC_CPU].runs &&
        !(builder->process_flags & GMON_PROCESS_UNDER_VALGRIND))
        advise_on_time(builder);
    advise_on_rate(builder);
    advise_on_clock(builder);
    distortion_warn(builder);
}
