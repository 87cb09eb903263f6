#include "analyzer/profile/cut_short.h"
#include "analyzer/profile/places.h"
#include "analyzer/profile/tail_calls.h"

enum { MOST_REACHED = 64 };
#define ANY_SITE PROFILE_NONE

// What was found running under a site: one function and its module, or SEVERAL.
struct site_summary {
    uint32_t function, module;
    bool is_set;
};
#define SEVERAL PROFILE_NONE

struct marker {
    struct builder *builder;
    bool *is_on_a_stack;        // By function.
    struct site_summary *sites; // By number.
    struct pair_map found;      // The function of each (site and module, symbol) that a stack shows.
};

static uint64_t key_of_site(uint32_t site, uint32_t module)
{
    return (uint64_t)site << 32 | module;
}

static void add_sampled_call(struct marker *marker, const struct blind_call *call)
{
    struct site_summary *site = &marker->sites[call->site];
    site->function = !site->is_set || site->function == call->function ? call->function : SEVERAL;
    site->module = !site->is_set || site->module == call->module ? call->module : SEVERAL;
    site->is_set = true;
    pair_map_intern(&marker->found, key_of_site(call->site, call->module), call->start, call->function);
    pair_map_intern(&marker->found, key_of_site(ANY_SITE, call->module), call->start, call->function);
}

// Whether a jump to an unknown place may explain something that was found under the suspect's site. At no
// particular site, that is assumed only of a function that left no trace at all.
static bool may_lead_anywhere(const struct marker *marker, const struct blind_call *suspect, bool is_import)
{
    if (suspect->site == ANY_SITE)
        return !marker->is_on_a_stack[suspect->function];
    const struct site_summary *site = &marker->sites[suspect->site];
    return site->is_set &&
           (is_import ? site->module != suspect->module : site->function != suspect->function);
}

struct reached {
    const struct symbol *symbol;
    uint64_t exit; // The suspect's jump that leads to it; 0 for the suspect itself.
};

static void reach(struct reached *reached, size_t *count, struct reached next)
{
    for (size_t i = 0; i < *count; i++)
        if (reached[i].symbol == next.symbol)
            return;
    if (next.symbol && *count < MOST_REACHED)
        reached[(*count)++] = next;
}

// The address of a jump by which the suspect may have left for code that was sampled without it, or 0.
static uint64_t find_hidden_exit(struct marker *marker, const struct blind_call *suspect)
{
    struct builder *builder = marker->builder;
    struct module *code = builder->images.items[suspect->module].code;
    struct reached reached[MOST_REACHED];
    size_t count = 0;
    reach(reached, &count, (struct reached){module_symbol_at(code, suspect->start), 0});
    SLICE_EACH (at, reached, count) {
        uint64_t pointer_jump =
            may_lead_anywhere(marker, suspect, false) && name_role(at->symbol->name) != NAME_PART
                ? code_pointer_tail_call(code, at->symbol)
                : 0;
        if (pointer_jump)
            return at->exit ?: pointer_jump;
        struct span jumps = tail_calls_of(builder, suspect->module, at->symbol);
        for (uint32_t i = jumps.first; i < jumps.first + jumps.count; i++) {
            struct code_branch jump = builder->jumps.items[i];
            uint64_t exit = at->exit ?: jump.address;
            if (jump.target.kind != CODE_TARGET_LOCAL) {
                if (name_role(jump.target.name) != NAME_HOOK && may_lead_anywhere(marker, suspect, true))
                    return exit;
                continue;
            }
            uint32_t found = pair_map_find(&marker->found, key_of_site(suspect->site, suspect->module),
                                           jump.target.address);
            if (found != PAIR_MAP_ABSENT && found != suspect->function)
                return exit;
            reach(reached, &count, (struct reached){module_symbol_at(code, jump.target.address), exit});
        }
    }
    return 0;
}

// Functions that were inlined around the jump lose the same time.
static void examine(struct marker *marker, struct blind_call suspect)
{
    struct builder *builder = marker->builder;
    const struct profile_module *module = &builder->profile->modules.items[suspect.module];
    if (!suspect.start || module->is_system || module->state != PROFILE_MODULE_FOUND ||
        builder->images.items[suspect.module].is_generated ||
        builder->profile->functions.items[suspect.function].is_cut_short)
        return;
    uint64_t exit = find_hidden_exit(marker, &suspect);
    if (!exit)
        return;
    struct place place = place_at(builder, suspect.module, exit);
    for (uint32_t depth = 0; depth < place.frames.count; depth++)
        builder->profile->functions.items[place_frame(builder, place, depth).function].is_cut_short = true;
}

void cut_short_mark(struct builder *builder)
{
    const struct profile *profile = builder->profile;
    if (profile->estimated || !builder->blind_calls.count)
        return;
    uint32_t function_count = profile->functions.count;
    AUTO_FREE bool *is_on_a_stack = xcalloc(function_count, sizeof *is_on_a_stack);
    AUTO_FREE struct site_summary *sites = xcalloc(builder->blind_sites.count, sizeof *sites);
    struct marker marker = {builder, is_on_a_stack, .sites = sites};
    for (size_t i = 1; i < profile->nodes.count; i++)
        is_on_a_stack[profile->nodes.items[i].function] = true;
    ARRAY_EACH (call, builder->blind_calls)
        if (is_on_a_stack[call->function])
            add_sampled_call(&marker, call);

    ARRAY_EACH (call, builder->blind_calls)
        examine(&marker, *call);
    // Without a count, nothing says from where a function was entered.
    for (uint32_t id = 0; id < function_count; id++) {
        const struct profile_function *function = &profile->functions.items[id];
        if (function->kind == PROFILE_NAMED && function->module != PROFILE_NONE && !function->counted &&
            !function->has_hook)
            examine(&marker, (struct blind_call){ANY_SITE, id, function->module, function->address});
    }
    pair_map_free(&marker.found);
}
