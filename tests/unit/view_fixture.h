// view_fixture.h: profiles built by hand, for the tests of views.
#pragma once
#include "analyzer/view/view.h"

#include <math.h>
#include <setjmp.h>
#include <stdarg.h>

#include <cmocka.h>

#define assert_close(a, b) assert_true(fabs((a) - (b)) <= 1e-9 * (1 + fabs(b)))

static const char source[] = "/nonexistent/prog.c";

static inline uint32_t draw(uint64_t *state, uint32_t limit)
{
    *state = *state * UINT64_C(6364136223846793005) + UINT64_C(1442695040888963407);
    return (uint32_t)(*state >> 33) % limit;
}

static inline struct profile new_profile(uint32_t functions, bool estimated)
{
    struct profile profile = {.estimated = estimated};
    profile.metrics.items[profile.metrics.count++] = metric_named("cpu");
    profile.metrics.items[METRIC_CPU].lacks_callers = estimated;
    profile.metrics.items[METRIC_CPU].runs = 1;
    ARRAY_PUSH(profile.modules, (struct profile_module){.path = "/nonexistent/prog"});
    ARRAY_PUSH(profile.nodes, (struct profile_node){.function = PROFILE_NONE});
    ARRAY_PUSH(profile.processes, (struct profile_process){.command = "prog", .rank = -1});
    ARRAY_PUSH(profile.runs, (struct profile_run){0});
    for (uint32_t i = 0; i < functions; i++)
        ARRAY_PUSH(profile.functions, (struct profile_function){.name = xasprintf("f%u", i)});
    return profile;
}

static inline struct view *view_of(struct profile *profile, struct view_options options)
{
    profile_sum_metrics(profile);
    return view_create(profile, options);
}

static inline double self_ns(const struct profile *profile, size_t node)
{
    return costs_amount(&profile->costs, METRIC_CPU, node);
}

static inline void release(struct profile *profile, struct view *view)
{
    view_free(view);
    ARRAY_EACH (function, profile->functions)
        free((char *)function->name);
    free(profile->modules.items);
    free(profile->functions.items);
    free(profile->nodes.items);
    costs_free(&profile->costs);
    free(profile->arcs.items);
    free(profile->processes.items);
    free(profile->runs.items);
}

static inline uint32_t add_node(struct profile *profile, uint32_t parent, uint32_t function, double ns)
{
    costs_add(&profile->costs, METRIC_CPU, profile->nodes.count, cost_of_samples(ns, ns > 0));
    ARRAY_PUSH(profile->nodes, (struct profile_node){parent, function, source, .line = 10 + function});
    return profile->nodes.count - 1;
}

static inline void add_calls(struct profile *profile, uint32_t caller, uint32_t callee, uint64_t calls)
{
    ARRAY_PUSH(profile->arcs, (struct profile_arc){caller, callee, source, 100 + caller, calls, 0});
    profile->functions.items[callee].calls += calls;
    profile->functions.items[callee].counted = profile->functions.items[callee].calls_exact = true;
}
