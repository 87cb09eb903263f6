#include "runtime/sources/rewrite/rewrite.h"
#include "runtime/core/cpu.h"
#include "runtime/core/descriptors.h"
#include "runtime/core/guest.h"
#include "runtime/core/lock.h"
#include "runtime/core/modules.h"
#include "runtime/core/process.h"
#include "runtime/core/procfs.h"
#include "runtime/sources/rewrite/code.h"
#include "runtime/sources/rewrite/stubs.h"

#include <string.h>

// A group is replaced only after this many calls for each of its slots.
enum { CALLS_PER_SLOT = 64, UNDO_PATIENCE_MS = 1000 };

static struct lock rewriter;
static atomic_bool given_up;

static long find_tracer(void *is_traced)
{
    char text[512];
    long length = procfs_read(PROCFS_SELF, 0, "status", text, sizeof text);
    *(bool *)is_traced = *procfs_field(text, "TracerPid:\t") > '0';
    return length < 0 ? length : 0;
}

static bool is_wanted(void)
{
    return CPU_REWRITES_CALLS && !process.settings.no_rewrite && !process.is_under_valgrind;
}

// A debugger knows nothing of stubs, and would lose its way when it stopped in one.
static bool is_allowed(void)
{
    static bool asked, is_traced;
    if (!asked && is_wanted())
        descriptors_lend(find_tracer, &is_traced);
    asked = true;
    return is_wanted() && !is_traced;
}

struct hot_arc {
    uintptr_t site, hook, function;
    struct arc_names names;
};

static enum code_result redirect(const struct hook_call *call, const struct slot_group *old,
                                 const struct hot_arc *arc)
{
    struct slot_group group;
    if (!slots_regroup(old, arc->site, &arc->names, &group))
        return CODE_LEFT;
    const struct stub *stub;
    enum code_result result = stubs_add(call, group, arc->function, &stub);
    if (result == CODE_WRITTEN) {
        slots_join(group, arc->site, &arc->names);
        struct code_edit jump = cpu_replace_hook_call(call, stub);
        result = code_change(&jump);
    }
    return result;
}

static enum code_result rewrite(const struct hot_arc *arc)
{
    if (!is_allowed())
        return CODE_REFUSED;
    const struct stub *stub = cpu_stub_before(arc->hook);
    if (stub)
        return redirect(&stub->call, &stub->group, arc);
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
            arcs_set_state(ARCS_OFF);
    }
    lock_release(&rewriter);
}

// A slot is never retired, so its site must stay loaded for as long as the call that jumps to the stub does.
static bool may_have_slot(const struct arc_names *names)
{
    uint32_t module = frame_address(names->site).module;
    return !modules_may_be_unloaded(module) || module == frame_address(names->hook).module;
}

// Attempts come at powers of two, so that a call which cannot be rewritten costs next to nothing.
void arcs_notice(uintptr_t site, uintptr_t hook, uintptr_t function, uint64_t count)
{
    bool is_hot = count >= process.settings.rewrite_after;
    if ((count == 1 && !is_hot) || function == GMON_ARC_AT_SITE || function == GMON_ARC_FROM_OUTSIDE)
        return;
    const struct stub *stub = cpu_stub_before(hook);
    bool is_due = is_hot && !(count & (count - 1)) && !given_up &&
                  (!stub || count >= (uint64_t)stub->group.count * CALLS_PER_SLOT);
    if (!stub && !is_due)
        return;
    struct hot_arc arc = {site, hook, function, arcs_name(site, hook, function)};
    if (!may_have_slot(&arc.names) || (stub && slots_join(stub->group, site, &arc.names)))
        return;
    if (is_due && process_is_profiled())
        guest_run(try_rewrite, &arc);
}

void rewrite_start(void)
{
    if (is_wanted())
        code_prepare();
}

bool rewrite_makes_stubs(void)
{
    return is_wanted() && !process.settings.no_counts;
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
