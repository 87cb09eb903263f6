// The kernel tells only pc and sp. Unless a library function has saved the frame pointer, the walk stops at
// the first function that needs it, as all do at -O0 or with -pg. Its frame record is then looked for on the
// stack, where earlier calls have left many false ones: so the search begins above the room that the
// function's prologue reserves, and a record counts only if the walk through it reaches the thread's first
// frame.
#include "runtime/sources/wall/sleeper.h"
#include "runtime/core/guest.h"
#include "runtime/core/modules.h"

#include <signal.h>

enum { WORD = sizeof(uintptr_t), FARTHEST = 16 << 20, FARTHEST_ON_OTHER_STACK = 16 << 10, MOST_TRIES = 64 };
enum { LONGEST_PROLOGUE = 40 }; // In bytes, up to the end of the call to the hook.

int __sigaction(int signal, const struct sigaction *action, struct sigaction *old);

struct search {
    struct walk_point start;
    struct stack_bounds *bounds;
    struct fold *stack;
    bool is_done;
};

static uintptr_t way_back; // 0 unless a fault is expected.

static void on_fault(int signal)
{
    if (way_back)
        cpu_abandon(way_back);
    __sigaction(signal, &(struct sigaction){.sa_handler = SIG_DFL}, NULL);
}

// The watcher has handlers and a mask of its own.
void sleeper_begin(void)
{
    way_back = 0;
    struct sigaction action = {.sa_handler = on_fault, .sa_flags = SA_NODEFER};
    __sigaction(SIGSEGV, &action, NULL);
    __sigaction(SIGBUS, &action, NULL);
    guest_set_mask(~(signal_bit(SIGSEGV) | signal_bit(SIGBUS)));
}

static bool follows_call(uintptr_t address)
{
    struct place place;
    if (address < 4096 || address > FRAME_ADDRESS_MASK || !modules_find(address - 1, &place))
        return false;
    const Elf64_Phdr *segment = elf_image_segment(&place.image, address - WORD);
    return segment && segment->p_flags & PF_X && cpu_follows_call((const uint8_t *)address);
}

// The function's own call to the counting hook leaves a return address just below its frame, and in space
// from alloca a chain of false records can lead up to that. Such a stack shows the prologue calling
// something.
static bool passes_prologue(const struct fold *stack, uintptr_t function, uintptr_t pc)
{
    frame_t start = modules_frame(function), own = modules_frame(pc - 1);
    for (size_t i = 0; i < stack->depth; i++) {
        frame_t frame = frame_inside(stack->frames[i]);
        if (frame != own && frame - start < LONGEST_PROLOGUE)
            return true;
    }
    return false;
}

// First come the record where the prologue puts it, and those of calls to this very function.
static bool try_records(struct search *search, struct walk_point stop, bool only_sure_ones)
{
    uintptr_t function = walk_function_start(stop.pc - 1);
    uintptr_t first = stop.sp + (function ? cpu_least_frame_size((const uint8_t *)function) : 0);
    bool is_own_stack = stop.sp >= search->bounds->low && stop.sp < search->bounds->high;
    uintptr_t end = first + (is_own_stack ? FARTHEST : FARTHEST_ON_OTHER_STACK);
    if (is_own_stack && end > search->bounds->high - WORD)
        end = search->bounds->high - WORD;
    int tries = 0;
    for (uintptr_t record = first; record < end && tries < MOST_TRIES; record += WORD) {
        uintptr_t address = plain_address(((const void *const *)record)[1]);
        if (!follows_call(address) && (record != first || !walk_is_trampoline(address)))
            continue;
        uintptr_t callee = cpu_call_target((const uint8_t *)address);
        if (only_sure_ones && record != first && callee != function)
            continue;
        bool is_doubtful = only_sure_ones && function && (record != first || (callee && callee != function));
        tries++;
        struct walk_point point = {search->start.pc, search->start.sp, record};
        if (walk_from(&point, search->bounds, search->stack) &&
            !(is_doubtful && passes_prologue(search->stack, function, stop.pc)))
            return true;
    }
    return false;
}

static void walk_plainly(void *argument)
{
    struct search *search = argument;
    struct walk_point point = search->start;
    walk_from(&point, search->bounds, search->stack);
    search->is_done = true;
}

static void walk_whole(void *argument)
{
    struct search *search = argument;
    struct walk_point stop = search->start;
    search->is_done = walk_from(&stop, search->bounds, search->stack) ||
                      (!stop.fp && stop.sp % WORD == 0 &&
                       (try_records(search, stop, true) || try_records(search, stop, false)));
}

static bool guarded(void (*work)(void *), struct search *search)
{
    cpu_attempt(search, work, &way_back);
    way_back = 0;
    return search->is_done;
}

void sleeper_walk(uintptr_t pc, uintptr_t sp, struct stack_bounds *bounds, struct fold *stack)
{
    struct search search = {{pc, sp, 0}, bounds, stack, false};
    if (!guarded(walk_whole, &search) && !guarded(walk_plainly, &search))
        fold_push(stack, FRAME_GAP);
}
