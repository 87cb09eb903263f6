// The cache of rules. It is read without a lock, and one thread learns at a time. Its keys are frames, which
// dlclose does not outdate, so nothing is ever removed.
#include "runtime/unwind/rule.h"
#include "base/pages.h"
#include "compiler_rt/arcs.h"
#include "runtime/lock.h"
#include "runtime/unwind/learn.h"

#include <string.h>

enum { FIRST_CAPACITY = 1024, LEARNER_PATIENCE_MS = 20, FORK_PATIENCE_MS = 200 };

struct index {
    size_t capacity, count;
    struct slot {
        _Atomic frame_t frame; // Set last.
        const struct rule *rule;
    } slots[];
};

// Few rules differ, so addresses share them.
enum { DISTINCT_LIMIT = 4096 };
static struct rule distinct[DISTINCT_LIMIT];
static size_t distinct_count;

static _Atomic(struct index *) newest; // Older ones stay, for their readers.
static struct lock learner;
static bool can_learn;

static const struct rule unreadable = {.kind = RULE_UNREADABLE};

static struct slot *search(struct index *index, frame_t frame)
{
    for (uint64_t at = frame * UINT64_C(0x9e3779b97f4a7c15) >> 32;; at++) {
        struct slot *slot = &index->slots[at & (index->capacity - 1)];
        frame_t found = slot->frame;
        if (found == frame || !found)
            return slot;
    }
}

static const struct rule *recall(frame_t frame)
{
    struct index *index = newest;
    struct slot *slot = index ? search(index, frame) : NULL;
    return slot && slot->frame == frame ? slot->rule : NULL;
}

static void put(struct index *index, frame_t frame, const struct rule *rule)
{
    struct slot *slot = search(index, frame);
    slot->rule = rule;
    slot->frame = frame;
    index->count++;
}

static void remember(frame_t frame, const struct rule *rule)
{
    struct index *index = newest;
    if (!index || index->count >= index->capacity / 2) {
        size_t capacity = index ? 2 * index->capacity : FIRST_CAPACITY;
        struct index *larger = pages_get(sizeof *larger + capacity * sizeof(struct slot));
        if (!larger)
            return;
        larger->capacity = capacity;
        for (size_t i = 0; index && i < index->capacity; i++)
            if (index->slots[i].frame)
                put(larger, index->slots[i].frame, index->slots[i].rule);
        newest = index = larger;
    }
    put(index, frame, rule);
}

static const struct rule *share(const struct rule *rule)
{
    for (size_t i = 0; i < distinct_count; i++)
        if (distinct[i].recipes[RECIPE_SP].offsets[0] == rule->recipes[RECIPE_SP].offsets[0] &&
            memcmp(&distinct[i], rule, sizeof *rule) == 0)
            return &distinct[i];
    if (distinct_count == DISTINCT_LIMIT)
        return &unreadable;
    distinct[distinct_count] = *rule;
    return &distinct[distinct_count++];
}

bool rule_is_signal_return(const struct place *place, uintptr_t address)
{
    size_t size = sizeof CPU_SIGRETURN - 1;
    const Elf64_Phdr *segment = elf_image_segment(&place->image, address);
    return segment && segment == elf_image_segment(&place->image, address + size - 1) &&
           memcmp((const void *)address, CPU_SIGRETURN, size) == 0;
}

static const struct rule *learn(const struct place *place, uintptr_t address, frame_t frame)
{
    struct rule rule = {.kind = RULE_MISSING};
    if (rule_is_signal_return(place, address))
        rule.kind = RULE_SIGNAL;
    else if (can_learn)
        learn_rule(place, address - (frame_kind(frame) == GMON_NODE_RETURN), &rule);
    return share(&rule);
}

const struct rule *rules_get(const struct place *place, uintptr_t address, frame_t frame, bool *learned)
{
    const struct rule *rule = recall(frame);
    if (rule)
        return rule;
    *learned = true;
    bool forking = lock_is_mine(&learner);
    if (!forking && !lock_take(&learner, LEARNER_PATIENCE_MS))
        return &unreadable;
    rule = recall(frame);
    if (!rule) {
        rule = learn(place, address, frame);
        remember(frame, rule);
    }
    if (!forking)
        lock_release(&learner);
    return rule;
}

void rules_give_up(void)
{
    if (lock_is_mine(&learner))
        lock_release(&learner);
}

bool rules_start(void)
{
    return can_learn = learn_start();
}

static THREAD_LOCAL bool holds_for_fork;

void rules_before_fork(void)
{
    holds_for_fork = lock_take(&learner, FORK_PATIENCE_MS);
}

void rules_after_fork(bool in_child)
{
    if (in_child && !holds_for_fork)
        can_learn = false;
    if (in_child || holds_for_fork)
        lock_release(&learner);
}
