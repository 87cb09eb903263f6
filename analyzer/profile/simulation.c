#include "analyzer/profile/simulation.h"
#include "analyzer/profile/places.h"

void simulation_enter(struct builder *builder, struct profile_simulation simulation)
{
    struct profile_simulation *known = &builder->profile->simulation;
    if (known->simulator && !profile_simulations_agree(known, &simulation))
        builder_warn(builder, "These files were simulated with different caches or simulators, so their sum "
                              "means little. Report on each by itself, or compare them with hprof diff.");
    if (!known->simulator)
        *known = simulation;
}

void simulation_count(struct builder *builder, struct frame caller, uint32_t callee, uint64_t calls)
{
    ARRAY_PUSH(builder->simulated_calls, (struct simulated_call){caller, callee, calls});
}

// The simulator sees every jump to the start of a symbol, tail calls too. Not all of those are calls in the
// source: a function may go on in a part that the compiler split off, or pass the call on to a variant.
static void add_arc(struct builder *builder, const struct gmon_arc *arc)
{
    struct place from = place_of(builder, arc->site, 1), to = place_of(builder, arc->hook, 1);
    uint32_t callee = place_function(builder, to);
    struct frame caller = place_innermost(builder, from);
    if (from.is_hook || to.is_hook || (to.symbol && to.symbol->start != arc->hook.offset - 1) ||
        to.role == NAME_PART ||
        place_is_passed_call(builder, builder->modules[arc->site.module], arc->site.offset, to))
        return;
    if (to.role == NAME_REST && caller.function == callee) {
        if (from.frames.count > 1) { // The function's head was inlined here, and so not counted.
            caller = place_frame(builder, from, from.frames.count - 2);
            builder->profile->functions.items[callee].was_inlined = true;
        } else if (!from.is_part) {
            return;
        }
    }
    if (!arc->site.module)
        caller.function = PROFILE_NONE;
    simulation_count(builder, caller, callee, arc->count);
}

// Whether the code calls a profiler's hooks, whose own events are left out.
static bool has_hooks(const struct builder *builder)
{
    for (size_t i = 1; i < builder->process->module_count; i++) {
        const struct module *code = builder->images.items[builder->modules[i]].code;
        const struct module_info *info = code ? module_info(code) : NULL;
        if (info && !info->is_system && (info->calls_mcount || info->calls_cyg_hooks || info->has_blocks))
            return true;
    }
    return false;
}

// They stand in for a thread's CPU time.
static void count_instructions(struct builder *builder)
{
    const struct gmon_process *process = builder->process;
    size_t event = 0;
    while (event < process->event_count && strcmp(process->events[event].name, "instructions") != 0)
        event++;
    for (size_t i = 0; i < process->count_count; i++) {
        const struct gmon_count *count = &process->counts[i];
        if (count->event == event && builder->wanted_threads[count->thread])
            builder->profile->threads.items[builder->threads[count->thread]].instructions +=
                (double)count->count;
    }
}

void simulation_add_process(struct builder *builder)
{
    const struct gmon_process *process = builder->process;
    struct profile_simulation simulation = {.simulator = "Callgrind"};
    for (size_t i = 0; i < process->note_count; i++) {
        const struct gmon_note *note = &process->notes[i];
        if (strcmp(note->name, GMON_NOTE_SIMULATOR) == 0 && strcmp(note->text, "cachegrind") == 0)
            simulation.simulator = "Cachegrind";
        if (strcmp(note->name, GMON_NOTE_WARNING) == 0)
            builder_warn(builder, "%s", note->text);
        for (enum cache_level level = 0; level < CACHE_LEVELS; level++)
            if (strcmp(note->name, cache_level_name(level)) == 0 &&
                !cache_parse(note->text, &simulation.caches[level]))
                simulation.caches[level] = (struct cache){0};
    }
    simulation_enter(builder, simulation);
    builder->profile->simulation.has_hooks |= has_hooks(builder);
    count_instructions(builder);
    for (size_t i = 0; i < process->arc_count; i++)
        if (builder->wanted_threads[process->arcs[i].thread] && process->arcs[i].count)
            add_arc(builder, &process->arcs[i]);
}

static size_t count_runs(const struct profile *profile, bool is_simulated)
{
    size_t runs = 0;
    ARRAY_EACH (process, profile->processes)
        if (process->is_simulated == is_simulated)
            runs = MAX(runs, process->run + 1);
    return runs;
}

static void forget_calls(struct builder *builder)
{
    builder->profile->arcs.count = 0;
    pair_map_free(&builder->arc_by_site);
    builder->arc_by_site = (struct pair_map){0};
    ARRAY_EACH (function, builder->profile->functions) {
        function->calls = 0;
        function->counted = function->counted_inline = false;
    }
}

static void warn_of_other_build(struct builder *builder)
{
    const struct profile *profile = builder->profile;
    uint32_t programs[2] = {PROFILE_NONE, PROFILE_NONE};
    ARRAY_EACH (process, profile->processes)
        if (process->program != PROFILE_NONE && !profile->modules.items[process->program].is_system &&
            programs[process->is_simulated] == PROFILE_NONE)
            programs[process->is_simulated] = process->program;
    if (programs[0] != PROFILE_NONE && programs[1] != PROFILE_NONE && programs[0] != programs[1])
        builder_warn(builder, "The real run and the simulated one are of different builds, so each function "
                              "has two rows. Record both from one build.");
}

// Calls are sums over all runs, so they come from a kind of run of which there are that many.
void simulation_finish(struct builder *builder)
{
    struct profile *profile = builder->profile;
    size_t real_runs = count_runs(profile, false), simulated_runs = count_runs(profile, true);
    warn_of_other_build(builder);
    if (!builder->simulated_calls.count || simulated_runs < real_runs ||
        (simulated_runs == real_runs && profile->arcs.count))
        return;
    forget_calls(builder);
    ARRAY_EACH (call, builder->simulated_calls)
        builder_count(builder, call->caller, call->callee, call->calls);
}
