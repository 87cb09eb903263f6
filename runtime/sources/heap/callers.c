#include "runtime/sources/heap/callers.h"
#include "base/pages.h"
#include "runtime/sources/heap/stacks.h"
#include "runtime/store/live.h"

#include <string.h>

enum { FIRST_CAPACITY = 64, MOST_FRAMES = 1 << 20, MOST_CHILDREN = 1 << 17, PATIENCE_MS = 5000 };
// Of a stack deeper than this, an allocation compares so many frames at each end, and earns credit towards
// comparing them all.
enum { DEEPEST_CHECKED = 4096, CHECKED_AT_EACH_END = 128, CREDIT = 512 };

// Marks a pc that a signal interrupted, which is no return address.
#define INTERRUPTED (UINT64_C(1) << 63)

// Nearly every unwind rule says only this: the caller's sp is an offset from sp or fp, and its pc and fp lie
// at offsets from that. Any other is left to the walker.
enum step_kind { KIND_FROM_SP, KIND_FROM_FP, KIND_OUTERMOST, KIND_OTHER };

union step {
    struct {
        uint32_t sp_offset;
        uint8_t kind;
        uint8_t pc_depth, fp_depth; // In words below the caller's sp. The latter is 0 if fp is unchanged.
        uint8_t depth;              // The greater of the two.
    };
    uint64_t word;
};

struct caller {
    struct walk_point point;
    // Where its caller's pc and fp were read. The first is NULL if the step must be taken anew to check it,
    // and the second if it does not matter.
    const uintptr_t *pc_slot, *fp_slot;
    uint64_t hash; // Of its pc and all those further out.
    uint32_t node;
    bool needs_fp; // The rest of the walk depends on it.
    bool is_outermost;
};

enum { RECENT_BITS = 13, CALLS_BEFORE_CACHING = 10000 };

struct recent_stack {
    uint64_t hash;
    uint32_t node;
};

struct search {
    struct callers *callers;
    const struct thread *thread;
    struct stack_reader reader;
    uintptr_t pc;  // For learn_step.
    bool may_add;  // The store is locked.
    bool is_named; // The result of name_with_lock.
};

static _Atomic uint64_t code_epoch = 1;

// 0 if it is not a word close below the caller's sp.
static uint8_t depth_of(struct location location)
{
    int64_t words = -(int64_t)location.offset / (int64_t)sizeof(uintptr_t);
    bool is_slot = location.kind == LOCATION_AT_CFA && (uint32_t)location.offset % sizeof(uintptr_t) == 0;
    return is_slot && words > 0 && words <= UINT8_MAX ? (uint8_t)words : 0;
}

static union step step_of(const struct rule *rule)
{
    struct location cfa = rule->cfa, sp = rule->columns[COLUMN_SP], fp = rule->columns[COLUMN_FP];
    uint8_t pc_depth = depth_of(rule->columns[COLUMN_PC]), fp_depth = depth_of(fp);
    bool keeps_fp = fp.kind == LOCATION_REGISTER && fp.number == CPU_FP && !fp.offset;
    if (rule->kind != RULE_CALL || cfa.kind != LOCATION_REGISTER || cfa.offset < 0 ||
        (cfa.number != CPU_SP && cfa.number != CPU_FP) || sp.kind != LOCATION_CFA || sp.offset || !pc_depth ||
        !(keeps_fp || fp_depth))
        return (union step){.kind = rule->kind == RULE_OUTERMOST ? KIND_OUTERMOST : KIND_OTHER};
    return (union step){{(uint32_t)cfa.offset, cfa.number == CPU_SP ? KIND_FROM_SP : KIND_FROM_FP, pc_depth,
                         fp_depth, pc_depth > fp_depth ? pc_depth : fp_depth}};
}

static void learn_step(void *argument)
{
    const struct search *search = argument;
    struct rule rule = search->pc & INTERRUPTED ? (struct rule){.kind = RULE_MISSING} : walk_rule(search->pc);
    memo_add(&search->callers->steps, (struct memo_entry){search->pc, 0, step_of(&rule).word});
}

static inline union step step_at(struct search *search, uintptr_t pc)
{
    const struct memo_entry *entry = memo_search(&search->callers->steps, pc, 0);
    if (__builtin_expect(!entry->key, false)) {
        search->pc = pc;
        guest_run(learn_step, search);
        entry = memo_search(&search->callers->steps, pc, 0);
    }
    return entry->key ? (union step){.word = entry->value} : (union step){.kind = KIND_OTHER};
}

static enum walker_step step_with_walker(struct search *search, struct walk_point *point)
{
    bool is_interrupted = point->pc & INTERRUPTED;
    point->pc &= ~INTERRUPTED;
    enum walker_step result = walk_step(point, &is_interrupted, &search->reader);
    point->pc |= is_interrupted ? INTERRUPTED : 0;
    return result;
}

// Describes the frame at *point in *frame, and moves *point to its caller.
__attribute__((always_inline)) static inline enum walker_step
take_step(struct search *search, struct walk_point *point, struct caller *frame)
{
    union step step = step_at(search, point->pc);
    frame->point = *point;
    frame->needs_fp = step.kind == KIND_FROM_FP;
    frame->is_outermost = false;
    uintptr_t sp = (step.kind == KIND_FROM_FP ? point->fp : point->sp) + step.sp_offset;
    // Only the thread's own stack is sure to stay mapped.
    if (step.kind <= KIND_FROM_FP && point->sp >= search->reader.low && sp <= search->reader.high &&
        sp > point->sp && (sp - point->sp) / sizeof sp >= step.depth) {
        frame->pc_slot = (const uintptr_t *)sp - step.pc_depth;
        frame->fp_slot = step.fp_depth ? (const uintptr_t *)sp - step.fp_depth : NULL;
        *point = (struct walk_point){plain_address((const void *)*frame->pc_slot) & ~INTERRUPTED, sp,
                                     *(frame->fp_slot ?: &frame->point.fp)};
        return point->pc ? STEP_TAKEN : STEP_OUTERMOST;
    }
    frame->pc_slot = frame->fp_slot = NULL;
    frame->is_outermost = step.kind == KIND_OUTERMOST;
    frame->needs_fp = !frame->is_outermost;
    struct walk_point next = *point;
    enum walker_step result = frame->is_outermost ? STEP_OUTERMOST : step_with_walker(search, &next);
    *point = next;
    return result;
}

static inline bool is_at(const struct caller *frame, const struct walk_point *point)
{
    return frame->point.sp == point->sp && frame->point.pc == point->pc &&
           (!frame->needs_fp || frame->point.fp == point->fp);
}

static bool steps_as_before(struct search *search, const struct caller *frame)
{
    struct walk_point point = frame->point;
    enum walker_step result = take_step(search, &point, &(struct caller){0});
    if (frame == search->callers->known)
        return result == (search->callers->is_whole ? STEP_OUTERMOST : STEP_FAILED);
    return result == STEP_TAKEN && is_at(frame - 1, &point);
}

// The innermost of the frames from `inner` out to `outer` whose caller has changed, or NULL.
static inline const struct caller *find_change(struct search *search, const struct caller *inner,
                                               const struct caller *outer)
{
    for (const struct caller *frame = inner + 1; frame-- > outer;) {
        if (__builtin_expect(!frame->pc_slot, false)) {
            if (!frame->is_outermost && !steps_as_before(search, frame))
                return frame;
        } else if (plain_address((const void *)*frame->pc_slot) != frame[-1].point.pc ||
                   (frame->fp_slot && *frame->fp_slot != frame[-1].point.fp)) {
            return frame;
        }
    }
    return NULL;
}

static const struct caller *find_change_in_deep_stack(struct search *search, const struct caller *inner)
{
    struct callers *callers = search->callers;
    callers->check_credit += CREDIT;
    if (callers->check_credit >= (size_t)(inner - callers->known)) {
        callers->check_credit = 0;
        return find_change(search, inner, callers->known);
    }
    if (!(process.flags & GMON_PROCESS_HEAP_DEEP))
        process.flags |= GMON_PROCESS_HEAP_DEEP;
    return find_change(search, inner, inner - CHECKED_AT_EACH_END)
               ?: find_change(search, callers->known + CHECKED_AT_EACH_END, callers->known);
}

// Both arrays share one mapping.
static void grow(void *argument)
{
    struct callers *callers = argument;
    size_t old = callers->capacity, capacity = old ? 2 * old : FIRST_CAPACITY;
    struct caller *frames = capacity <= MOST_FRAMES ? pages_get(2 * capacity * sizeof *frames) : NULL;
    if (!frames)
        return;
    if (old) {
        memcpy(frames, callers->known, callers->depth * sizeof *frames);
        memcpy(frames + capacity, callers->fresh, old * sizeof *frames);
        pages_put(callers->known, 2 * old * sizeof *frames);
    }
    callers->known = frames;
    callers->fresh = frames + capacity;
    callers->capacity = capacity;
}

static inline bool has_room(struct callers *callers, size_t depth)
{
    if (depth > callers->capacity)
        guest_run(grow, callers);
    return depth <= callers->capacity;
}

// Walks until the rest is known, and leaves that rest in `known`. Returns the number of fresh frames.
static inline size_t walk(struct search *search, struct walk_point point)
{
    struct callers *callers = search->callers;
    size_t count = 0, kept = callers->depth;
    enum walker_step result = STEP_TAKEN;
    while (result == STEP_TAKEN && has_room(callers, count + 1)) {
        while (kept && callers->known[kept - 1].point.sp < point.sp)
            kept--;
        if (kept && is_at(&callers->known[kept - 1], &point)) {
            const struct caller *inner = &callers->known[kept - 1];
            const struct caller *changed = kept > DEEPEST_CHECKED
                                               ? find_change_in_deep_stack(search, inner)
                                               : find_change(search, inner, callers->known);
            if (!changed) {
                callers->depth = kept;
                return count;
            }
            kept = (size_t)(changed - callers->known);
        }
        result = take_step(search, &point, &callers->fresh[count++]);
    }
    if (count) {
        callers->fresh[count - 1].pc_slot = NULL;
        callers->fresh[count - 1].needs_fp = !callers->fresh[count - 1].is_outermost;
    }
    callers->depth = 0;
    callers->is_whole = result == STEP_OUTERMOST;
    return count;
}

static inline uint64_t mix(uint64_t hash, uint64_t word)
{
    return ((hash << 32 | hash >> 32) ^ word) * UINT64_C(0x9e3779b97f4a7c15);
}

static inline void keep_fresh(struct callers *callers, size_t count)
{
    struct caller *frame = callers->known + callers->depth;
    bool caller_needs_fp = callers->depth && frame[-1].needs_fp;
    uint64_t hash = callers->depth ? frame[-1].hash : callers->regions + callers->is_whole;
    callers->depth += count;
    for (; count--; frame++) {
        // Member by member, and without branches: this runs for every fresh frame.
        const struct caller *fresh = &callers->fresh[count];
        frame->point = fresh->point;
        frame->pc_slot = fresh->pc_slot;
        frame->fp_slot = (const uintptr_t *)((uintptr_t)fresh->fp_slot * caller_needs_fp);
        frame->hash = hash = mix(hash, fresh->point.pc);
        frame->needs_fp = caller_needs_fp = fresh->needs_fp | (caller_needs_fp & !fresh->fp_slot);
        frame->is_outermost = fresh->is_outermost;
    }
}

// `key` is a pc, or a frame of another kind. The runtime's frames and trampolines are left out.
static uint32_t add_child(uint32_t parent, uint64_t key, bool is_code)
{
    uintptr_t pc = key & ~INTERRUPTED;
    if (!is_code)
        return stacks_extend(parent, key, 0);
    if (modules_is_runtime_code(pc) || walk_is_trampoline(pc))
        return parent;
    frame_t frame = modules_frame(pc) | (key & INTERRUPTED ? FRAME_INSTRUCTION : 0);
    return stacks_extend(parent, frame, modules_frame(walk_function_start(pc - !(key & INTERRUPTED))));
}

// Moves *node down to a child. False if that takes the store's lock.
__attribute__((always_inline)) static inline bool descend(struct search *search, uint32_t *node, uint64_t key,
                                                          bool is_code)
{
    struct memo *children = &search->callers->children;
    uint64_t parent = (uint64_t)*node << 1 | is_code;
    const struct memo_entry *entry = memo_search(children, key, parent);
    if (entry->key || !search->may_add) {
        *node = (uint32_t)entry->value;
        return entry->key;
    }
    *node = add_child(*node, key, is_code);
    if (children->count == MOST_CHILDREN)
        memo_empty(children);
    memo_add(children, (struct memo_entry){key, parent, *node});
    return true;
}

static bool find_root(struct search *search, uint32_t *node)
{
    const struct regions *regions = &search->thread->regions;
    for (size_t i = 0; i < smaller(regions->depth, REGION_DEPTH); i++)
        if (!descend(search, node, FRAME_REGION | regions->open[i].number, false))
            return false;
    return search->callers->is_whole || descend(search, node, FRAME_GAP, false);
}

static inline bool name_frames(struct search *search)
{
    struct callers *callers = search->callers;
    uint32_t node = callers->named ? callers->known[callers->named - 1].node : 0;
    if (!callers->named && !find_root(search, &node))
        return false;
    struct caller *frame = callers->known + callers->named, *end = callers->known + callers->depth;
    for (; frame < end && descend(search, &node, frame->point.pc, true); frame++)
        frame->node = node;
    callers->named = (size_t)(frame - callers->known);
    return frame == end;
}

static void name_with_lock(void *argument)
{
    struct search *search = argument;
    search->may_add = lock_take(&store.lock, PATIENCE_MS);
    if (search->may_add) {
        search->is_named = name_frames(search);
        lock_release(&store.lock);
    }
}

static inline uint64_t hash_regions(const struct regions *regions)
{
    uint64_t hash = 0;
    for (size_t i = 0; i < smaller(regions->depth, REGION_DEPTH); i++)
        hash = mix(hash, regions->open[i].number + 1);
    return hash;
}

static void empty_memos(void *argument)
{
    struct callers *callers = argument;
    uint64_t epoch = code_epoch;
    callers->depth = 0;
    if (callers->recent)
        memset(callers->recent, 0, sizeof *callers->recent << RECENT_BITS);
    if (memo_empty(&callers->steps) && memo_empty(&callers->children))
        callers->code_epoch = epoch;
}

static inline uint32_t innermost_node(struct search *search)
{
    struct callers *callers = search->callers;
    const struct caller *frame = &callers->known[callers->depth - 1];
    struct recent_stack *recent =
        callers->recent ? &callers->recent[frame->hash >> (64 - RECENT_BITS)] : NULL;
    if (recent && recent->hash == frame->hash)
        return recent->node;
    search->is_named = name_frames(search);
    if (!search->is_named)
        guest_run(name_with_lock, search);
    uint32_t node = search->is_named ? frame->node : 0;
    if (recent && node)
        *recent = (struct recent_stack){frame->hash, node};
    if (++callers->calls == CALLS_BEFORE_CACHING)
        callers->recent = pages_get(sizeof *recent << RECENT_BITS);
    return node;
}

uint32_t callers_node(struct callers *callers, const struct thread *thread, const struct walk_point *here)
{
    if (callers->code_epoch != atomic_load_explicit(&code_epoch, memory_order_relaxed))
        guest_run(empty_memos, callers);
    if (!callers->code_epoch)
        return 0;
    if (here->sp < callers->bounds.low)
        stack_bounds_extend(&callers->bounds, here->sp);
    // Member by member: without vector registers, a whole struct is cleared by a slow string instruction.
    struct search search;
    search.callers = callers;
    search.thread = thread;
    search.reader = (struct stack_reader){.low = callers->bounds.low, .high = callers->bounds.high};
    search.may_add = search.is_named = false;
    uint64_t regions = hash_regions(&thread->regions);
    if (regions != callers->regions)
        callers->depth = 0;
    callers->regions = regions;
    size_t count = walk(&search, *here);
    callers->named = smaller(callers->named, callers->depth);
    if (!has_room(callers, callers->depth + count))
        count = callers->depth = 0;
    keep_fresh(callers, count);
    return callers->depth ? innermost_node(&search) : 0;
}

void callers_restart(struct callers *callers, const struct thread *thread)
{
    callers->depth = 0;
    callers->bounds = thread->bounds;
    stack_bounds_extend(&callers->bounds, callers->bounds.low);
}

void callers_forget_code(void)
{
    code_epoch++;
}
