// All of this may run between a function's entry and its arguments' use, so it calls nothing in libc that
// could touch a vector register.
#include "runtime/sources/rewrite/rewrite.h"
#include "base/sys.h"
#include "runtime/core/cpu.h"
#include "runtime/core/descriptors.h"
#include "runtime/core/guest.h"
#include "runtime/core/lock.h"
#include "runtime/core/process.h"
#include "runtime/sources/rewrite/code.h"
#include "runtime/sources/rewrite/stubs.h"

#include <fcntl.h>
#include <string.h>

// A rewrite costs about as much as this many calls of a hook. A large group waits longer to be replaced.
enum { HOT_CALLS = 2048, HOT_CALLS_PER_SLOT = 64, UNDO_PATIENCE_MS = 1000 };

static struct lock rewriter;
static atomic_bool given_up;

static long find_tracer(void *is_traced)
{
    static const char label[] = "TracerPid:\t";
    char text[512] = "";
    long fd = SYS(openat, AT_FDCWD, "/proc/self/status", O_RDONLY | O_CLOEXEC);
    if (fd < 0)
        return fd;
    long size = SYS(read, fd, text, sizeof text);
    SYS(close, fd);
    for (long at = 0; at + (long)sizeof label <= size; at++)
        if (memcmp(text + at, label, sizeof label - 1) == 0)
            *(bool *)is_traced = text[at + sizeof label - 1] != '0';
    return 0;
}

// A debugger knows nothing of stubs, and would lose its way when it stopped in one.
static bool is_allowed(void)
{
    static bool asked, is_traced;
    if (!asked)
        descriptors_lend(find_tracer, &is_traced);
    asked = true;
    return CPU_REWRITES_CALLS && !is_traced && !process.settings.no_rewrite;
}

static enum code_result redirect(const struct hook_call *call, const struct slot_group *old,
                                 const struct arc *arc)
{
    const struct slot_group *group = slots_regroup(old, arc);
    if (!group)
        return CODE_LEFT;
    const struct stub *stub;
    enum code_result result = stubs_add(call, group, &stub);
    if (result == CODE_WRITTEN) {
        slots_join(group, arc->site);
        struct code_edit jump = cpu_replace_hook_call(call, stub);
        result = code_change(&jump);
    }
    return result;
}

static enum code_result rewrite(const struct arc *arc)
{
    if (!is_allowed())
        return CODE_REFUSED;
    const struct stub *stub = cpu_stub_before(arc->hook);
    if (stub)
        return redirect(&stub->call, stub->group, arc);
    struct hook_call call;
    if (!cpu_read_hook_call(arc->hook, &call))
        return CODE_LEFT;
    if (!process.settings.no_counts)
        return redirect(&call, NULL, arc);
    struct code_edit erasure = cpu_replace_hook_call(&call, NULL);
    return code_change(&erasure);
}

static void try_rewrite(void *arc)
{
    if (!lock_take(&rewriter, 0))
        return;
    if (!given_up && rewrite(arc) == CODE_REFUSED) {
        given_up = true;
        if (process.settings.no_counts)
            arcs_enabled = false;
    }
    lock_release(&rewriter);
}

// Attempts come at powers of two, so that a call which cannot be rewritten costs next to nothing.
void arcs_notice(uintptr_t site, uintptr_t hook, uintptr_t function, uint64_t count)
{
    const struct stub *stub = cpu_stub_before(hook);
    if (stub && slots_join(stub->group, site))
        return;
    bool is_due = count >= HOT_CALLS && !(count & (count - 1)) &&
                  (!stub || count >= (uint64_t)stub->group->count * HOT_CALLS_PER_SLOT);
    if (is_due && !given_up && process_is_profiled())
        guest_run(try_rewrite, &(struct arc){hook, site, count, function});
}

bool rewrite_makes_stubs(void)
{
    return CPU_REWRITES_CALLS && !process.settings.no_rewrite && !process.settings.no_counts;
}

void rewrite_leave_stub(ucontext_t *context)
{
    const struct stub *stub = stubs_find(cpu_register(context, CPU_PC));
    if (stub)
        cpu_leave_stub(stub, context);
}

static void restore_call(const struct stub *stub)
{
    const struct hook_call *call = &stub->call;
    struct code_edit edit = {call->hook - call->length, sizeof edit.bytes, {0}};
    memcpy(edit.bytes, call->first_bytes, sizeof edit.bytes);
    if (code_can_read(edit.address, call->length) && cpu_stub_before(call->hook) == stub)
        code_change(&edit);
}

static void undo(void *unused)
{
    (void)unused;
    if (lock_take(&rewriter, UNDO_PATIENCE_MS)) {
        stubs_visit(restore_call);
        lock_release(&rewriter);
    }
}

void rewrite_undo(void)
{
    static atomic_bool undone;
    if (undone || process.settings.no_counts || !process_is_profiled())
        return;
    given_up = true;
    guest_run(undo, NULL);
    undone = true;
}

void rewrite_after_fork(void)
{
    lock_release(&rewriter);
}
