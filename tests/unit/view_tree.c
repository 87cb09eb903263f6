// Trees, listings and narrowing, against simulated runs in which every call's whole stack is known.
#include "analyzer/view/listing.h"
#include "analyzer/view/tree.h"
#include "tests/unit/view_fixture.h"

enum { FUNCTIONS = 8, MOST_DEPTH = 6, SEEDS = 400 };

struct simulation {
    struct profile profile;
    uint64_t state;
    bool may_call[FUNCTIONS][FUNCTIONS];
};

// Each call gets a node of its own; only some are sampled.
static void simulate_call(struct simulation *run, uint32_t parent, uint32_t function, int depth)
{
    struct profile *profile = &run->profile;
    add_calls(profile, profile->nodes.items[parent].function, function, 1);
    uint32_t node = add_node(profile, parent, function, draw(&run->state, 2) * (1 + draw(&run->state, 100)));
    for (uint32_t callee = 0; callee < FUNCTIONS && depth < MOST_DEPTH; callee++)
        for (uint32_t turns = run->may_call[function][callee] ? draw(&run->state, 3) : 0; turns; turns--)
            simulate_call(run, node, callee, depth + 1);
}

static struct profile simulate(uint64_t seed, bool with_libraries)
{
    struct simulation run = {.profile = new_profile(FUNCTIONS, false), .state = seed};
    for (uint32_t caller = 0; caller < FUNCTIONS; caller++) {
        run.profile.functions.items[caller].is_library = with_libraries && !draw(&run.state, 3);
        for (uint32_t callee = 1; callee < FUNCTIONS; callee++)
            run.may_call[caller][callee] = !draw(&run.state, callee > caller ? 3 : 16);
    }
    simulate_call(&run, 0, 0, 1);
    return run.profile;
}

static uint32_t id_of(const struct view *view, const struct view_node *node)
{
    return view->rows.items[node->row].id;
}

// Whether the call's stack is the node's path or, in an inverted tree, ends with it.
static bool has_path(const struct view *view, uint32_t call, const struct view_tree *tree, uint32_t index,
                     bool inverted)
{
    const struct profile_node *calls = view->profile->nodes.items;
    uint32_t path[MOST_DEPTH] = {0}, depth = tree->nodes.items[index].depth;
    for (uint32_t i = 0; index; index = tree->nodes.items[index].parent, i++)
        path[inverted ? depth - 1 - i : i] = id_of(view, &tree->nodes.items[index]);
    for (uint32_t i = 0; i < depth; i++, call = calls[call].parent)
        if (!call || calls[call].function != path[i])
            return false;
    return inverted || !call;
}

static void nodes_have_the_time_and_calls_of_their_paths(void **state)
{
    (void)state;
    size_t known = 0;
    for (uint64_t seed = 0; seed < SEEDS; seed++) {
        bool inverted = seed % 2;
        struct profile profile = simulate(seed, false);
        struct view *view = view_of(&profile, (struct view_options){0});
        struct view_tree tree = view_tree_create(view, (struct view_tree_options){.inverted = inverted});
        for (uint32_t i = 1; i < tree.nodes.count; i++) {
            const struct view_node *node = &tree.nodes.items[i];
            double ns = 0;
            uint64_t calls = 0;
            for (uint32_t call = 1; call < profile.nodes.count; call++)
                if (has_path(view, call, &tree, i, inverted)) {
                    ns += self_ns(&profile, call);
                    calls++;
                }
            assert_close(inverted ? node->total.amount : node->own.amount, ns);
            if (node->calls_known)
                assert_int_equal(node->calls, calls);
            known += node->calls_known && node->depth > 2;
        }
        view_tree_free(&tree);
        release(&profile, view);
    }
    assert_true(known > SEEDS);
}

static void assert_well_formed(const struct view *view, const struct view_tree *tree)
{
    const struct view_node *nodes = tree->nodes.items;
    assert_close(nodes[0].total.amount, view->metric->whole.amount);
    assert_int_equal(nodes[0].end, tree->nodes.count);
    for (uint32_t i = 0; i < tree->nodes.count; i++) {
        double sum = nodes[i].own.amount, last = INFINITY;
        for (uint32_t child = i + 1; child < nodes[i].end; child = nodes[child].end) {
            assert_true(nodes[child].parent == i && nodes[child].depth == nodes[i].depth + 1);
            assert_true(nodes[child].total.amount <= last);
            sum += last = nodes[child].total.amount;
        }
        assert_close(sum, nodes[i].total.amount);
    }
}

static void assert_agrees_with_rows(const struct view *view)
{
    struct view_tree tree = view_tree_create(view, (struct view_tree_options){0});
    struct view_listing listing = view_listing_create(view, LISTING_BY_ROW);
    assert_well_formed(view, &tree);
    for (uint32_t row = 0; row < view->rows.count; row++) {
        double own = 0, total = 0, in_lines = 0;
        uint32_t counted_up_to = 0;
        for (uint32_t i = 1; i < tree.nodes.count; i++) {
            const struct view_node *node = &tree.nodes.items[i];
            own += node->row == row ? node->own.amount : 0;
            if (node->row == row && i >= counted_up_to) {
                total += node->total.amount;
                counted_up_to = node->end;
            }
        }
        ARRAY_EACH (line, listing.lines)
            in_lines += line->row == row ? line->own.amount : 0;
        assert_close(own, view->rows.items[row].own.amount);
        assert_close(in_lines, own);
        assert_close(total, view->rows.items[row].total.amount);
    }
    view_listing_free(&listing);
    view_tree_free(&tree);
}

static void trees_and_listings_agree_with_the_rows_however_narrowed(void **state)
{
    (void)state;
    for (uint64_t seed = 0; seed < SEEDS; seed++) {
        struct profile profile = simulate(seed, true);
        struct view_options options = {.fold = seed % 2, .narrowing.unit = seed / 2 % VIEW_NO_CODE};
        options.narrowing.ignore = (struct view_patterns){(const char *[]){"f5"}, seed % 3 == 0};
        struct view *view = view_of(&profile, options);
        assert_agrees_with_rows(view);
        struct view_tree tree =
            view_tree_create(view, (struct view_tree_options){.inverted = true, .name_libraries = true});
        assert_well_formed(view, &tree);
        view_tree_free(&tree);
        release(&profile, view);
    }
}

static bool is_on_stack(const struct profile *profile, uint32_t node, uint32_t function)
{
    while (node && profile->nodes.items[node].function != function)
        node = profile->nodes.items[node].parent;
    return node;
}

static void narrowed_times_and_counts_are_those_of_the_chosen_stacks(void **state)
{
    (void)state;
    size_t counted = 0;
    for (uint64_t seed = 0; seed < SEEDS; seed++) {
        struct profile profile = simulate(seed, false);
        uint32_t focus = 1 + seed % 3, ignore = 3 + seed % 5;
        bool has_focus = seed % 4 != 0, has_ignore = seed % 4 != 1;
        struct view_narrowing narrowing = {.focus = {&profile.functions.items[focus].name, has_focus},
                                           .ignore = {&profile.functions.items[ignore].name, has_ignore}};
        struct view *view = view_of(&profile, (struct view_options){.narrowing = narrowing});
        double own[FUNCTIONS] = {0}, whole = 0;
        uint64_t calls[FUNCTIONS] = {0};
        for (uint32_t i = 1; i < profile.nodes.count; i++)
            if ((!has_focus || is_on_stack(&profile, i, focus)) &&
                !(has_ignore && is_on_stack(&profile, i, ignore))) {
                const struct profile_node *node = &profile.nodes.items[i];
                own[node->function] += self_ns(&profile, node - profile.nodes.items);
                whole += self_ns(&profile, node - profile.nodes.items);
                calls[node->function]++;
            }
        assert_close(view->metric->whole.amount, whole);
        ARRAY_EACH (row, view->rows) {
            assert_close(row->own.amount, own[row->id]);
            if (row->function->counted)
                assert_int_equal(row->function->calls, calls[row->id]);
            counted += row->function->counted;
        }
        release(&profile, view);
    }
    assert_true(counted > SEEDS);
}

// 2 to the power of 100 paths lead to the last function.
static void estimated_stacks_stay_few_and_keep_all_time(void **state)
{
    (void)state;
    enum { LAYERS = 100 };
    struct profile profile = new_profile(2 * LAYERS, true);
    for (uint32_t i = 0; i < 2 * LAYERS; i++) {
        add_node(&profile, 0, i, 1000);
        for (uint32_t callee = (i | 1) + 1; callee < MIN((i | 1) + 3, 2 * LAYERS); callee++)
            add_calls(&profile, i, callee, 1 + i % 2);
    }
    add_calls(&profile, 12, 6, 5);
    struct view *view = view_of(&profile, (struct view_options){0});
    struct view_tree tree = view_tree_create(view, (struct view_tree_options){0});
    assert_well_formed(view, &tree);
    assert_true(tree.nodes.count < 100000);
    double own[2 * LAYERS] = {0};
    for (size_t i = 1; i < tree.nodes.count; i++)
        own[id_of(view, &tree.nodes.items[i])] += tree.nodes.items[i].own.amount;
    for (size_t i = 0; i < sizeof own / sizeof *own; i++)
        assert_close(own[i], 1000.0);
    view_tree_free(&tree);
    release(&profile, view);
}

static void a_very_deep_stack_needs_no_recursion(void **state)
{
    (void)state;
    enum { DEPTH = 100000 };
    struct profile profile = new_profile(2, false);
    for (uint32_t i = 0; i < DEPTH; i++)
        add_node(&profile, i, i % 2, i + 1 == DEPTH);
    struct view *view = view_of(&profile, (struct view_options){.narrowing.unit = VIEW_LINE});
    struct view_tree tree = view_tree_create(view, (struct view_tree_options){.inverted = true});
    assert_int_equal(tree.depth, DEPTH);
    view_tree_free(&tree);
    release(&profile, view);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(nodes_have_the_time_and_calls_of_their_paths),
        cmocka_unit_test(trees_and_listings_agree_with_the_rows_however_narrowed),
        cmocka_unit_test(narrowed_times_and_counts_are_those_of_the_chosen_stacks),
        cmocka_unit_test(estimated_stacks_stay_few_and_keep_all_time),
        cmocka_unit_test(a_very_deep_stack_needs_no_recursion),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
