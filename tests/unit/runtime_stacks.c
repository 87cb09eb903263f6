// The runtime's folding and its tree of stacks, on random stacks.
#include "runtime/core/sort.h"
#include "runtime/store/tree.h"
#include "runtime/unwind/fold.h"

#include <setjmp.h>
#include <stdarg.h>

#include <cmocka.h>

enum { FUNCTIONS = 6 };

static uint32_t draw(uint64_t *state, uint32_t limit)
{
    *state = *state * UINT64_C(6364136223846793005) + UINT64_C(1442695040888963407);
    return (uint32_t)(*state >> 33) % limit;
}

static void folding_keeps_both_ends_and_exactly_the_same_steps(void **state)
{
    (void)state;
    static struct fold fold;
    for (uint64_t round = 0, seed = 1; round < 2000; round++) {
        bool walked[FUNCTIONS + 1][FUNCTIONS + 1] = {{false}}, kept[FUNCTIONS + 1][FUNCTIONS + 1] = {{false}};
        uint32_t kinds = 1 + draw(&seed, FUNCTIONS), depth = 1 + draw(&seed, 3000);
        frame_t first = 0, last = 0;
        fold_reset(&fold);
        for (uint32_t i = 0; i < depth; i++) {
            frame_t frame = 1 + draw(&seed, kinds);
            fold_push(&fold, frame);
            walked[last][frame] = last;
            first = first ? first : frame;
            last = frame;
        }
        assert_in_range(fold.depth, 1, kinds * kinds * kinds + kinds);
        assert_int_equal(fold.frames[0], first);
        assert_int_equal(fold.frames[fold.depth - 1], last);
        for (size_t i = 1; i < fold.depth; i++)
            kept[fold.frames[i - 1]][fold.frames[i]] = true;
        assert_memory_equal(walked, kept, sizeof kept);
    }
}

static void a_stack_too_long_to_fold_keeps_both_ends_around_one_gap(void **state)
{
    (void)state;
    static struct fold fold;
    for (frame_t depth = FOLD_LIMIT - 1; depth < 4 * FOLD_LIMIT; depth += depth < FOLD_LIMIT + 2 ? 1 : 97) {
        fold_reset(&fold);
        for (frame_t frame = 1; frame <= depth; frame++)
            fold_push(&fold, frame);
        size_t gaps = 0;
        for (size_t i = 0; i < fold.depth; i++) {
            gaps += fold.frames[i] == FRAME_GAP;
            if (fold.frames[i] != FRAME_GAP)
                assert_int_equal(fold.frames[i], gaps ? depth - (fold.depth - 1 - i) : i + 1);
        }
        assert_int_equal(gaps, depth > FOLD_LIMIT);
        assert_int_equal(fold.frames[fold.depth - 1], depth);
    }
}

// Returns whether the node spells the whole stack. Otherwise it must be the leaf, a gap, and an outer part.
static bool check_spelling(const struct tree *tree, uint32_t node, const frame_t *frames, size_t depth)
{
    frame_t found[64] = {0};
    size_t count = 0;
    for (; node; node = tree_node(tree, node)->parent)
        found[count++] = tree_node(tree, node)->frame;
    assert_in_range(count, 2, depth + 1);
    assert_int_equal(found[0], frames[0]);
    bool whole = found[1] != FRAME_GAP;
    if (whole)
        assert_int_equal(count, depth);
    for (size_t i = 2 - whole; i < count; i++)
        assert_int_equal(found[i], frames[depth - count + i]);
    return whole;
}

static void the_tree_stays_within_its_limit_and_never_invents_a_caller(void **state)
{
    (void)state;
    enum { LIMIT_BYTES = 1 << 18, DEPTH = 20, CHOICES = 4 };
    struct tree tree = {0};
    size_t whole = 0;
    for (uint64_t round = 0, seed = 2; round < 50000; round++) {
        frame_t frames[DEPTH];
        for (size_t i = 0; i < DEPTH; i++)
            frames[i] = 1 + draw(&seed, CHOICES);
        uint32_t node = tree_add(&tree, frames, DEPTH, LIMIT_BYTES);
        if (check_spelling(&tree, node, frames, DEPTH)) {
            whole++;
            assert_int_equal(tree_add(&tree, frames, DEPTH, LIMIT_BYTES), node);
        } else {
            assert_true(tree.shortened);
        }
    }
    assert_in_range(whole, 100, 1000);
    assert_in_range(tree.nodes.size + tree.index_capacity * sizeof *tree.index, LIMIT_BYTES / 8, LIMIT_BYTES);
    tree_free(&tree);
}

static void sorting_orders_any_words_and_finds_each(void **state)
{
    (void)state;
    for (uint64_t count = 0, seed = 3; count < 200; count++) {
        uint64_t words[200], times[50] = {0};
        for (size_t i = 0; i < count; i++)
            times[words[i] = draw(&seed, 50)]++;
        sort_words(words, count);
        for (uint64_t word = 0, at = 0; word < 50; word++) {
            assert_int_equal(sort_find(words, count, word), at);
            for (uint64_t i = 0; i < times[word]; i++)
                assert_int_equal(words[at++], word);
        }
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(folding_keeps_both_ends_and_exactly_the_same_steps),
        cmocka_unit_test(a_stack_too_long_to_fold_keeps_both_ends_around_one_gap),
        cmocka_unit_test(the_tree_stays_within_its_limit_and_never_invents_a_caller),
        cmocka_unit_test(sorting_orders_any_words_and_finds_each),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
