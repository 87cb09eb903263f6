// walker.h: follows a stack from its innermost frame outwards, in this process or another. Signal-safe and
// reentrant: it calls no library, takes no lock, allocates nothing, and survives any stack and any table.
//
// Where an unwind table covers an address, only the table is believed. Elsewhere the walker looks for a
// return address where calling conventions leave one, and accepts it only if it follows a call instruction.
#pragma once
#include "runtime/unwind/cache.h"
#include "runtime/unwind/fold.h"
#include "runtime/unwind/stack.h"

// A range of code in the walked process.
struct walker_code {
    uintptr_t start, size;
    uint32_t module;              // 0 for generated code.
    uintptr_t bias;               // From the module's link-time addresses to the walked process's.
    struct elf_image image;       // The module as this process has it. Without headers if it cannot be read.
    const struct eh_index *index; // For a module without .eh_frame_hdr, or NULL.
};

// What the walker needs to know of a process. All but the first two may be left zero.
struct walker_process {
    bool (*find_code)(const void *context, uintptr_t address, struct walker_code *code);
    struct rule_cache *rules; // One for all processes that number their modules alike.
    const void *context;
    bool is_this_one;                          // Then code outside modules can be read too.
    bool (*is_hidden)(uintptr_t address);      // Such frames are passed through but not recorded.
    uintptr_t (*stub_exit)(uintptr_t address); // For an address in a stub, where it goes on; otherwise 0.
    uintptr_t first_sp;                        // The stack pointer with which the process began.
    uintptr_t coroutine_bottom;                // Where the functions given to makecontext return to.
};

struct walker {
    const struct walker_process *process;
    struct registers registers; // Of the innermost frame; afterwards, of the frame where the walk stopped.
    struct stack_reader stack;  // Afterwards `ran_off_copy` says whether a longer copy would have helped.
    // If `join_sp` is set, frames are recorded only above the one that has this sp and the function of
    // `join_pc`. It is cleared there.
    uintptr_t join_sp, join_pc;
    bool warmed_cache; // Set if the walk did work that later ones will not repeat.
};

// Adds the frames to `frames`. Returns whether it reached the outermost one.
bool walker_run(struct walker *walker, struct fold *frames);
// The same for a copy, with `walker->process` alone filled in.
bool walker_run_on_copy(struct walker *walker, const struct stack_copy *copy, struct fold *frames);

// A step that fails changes no register.
enum walker_step { STEP_FAILED, STEP_TAKEN, STEP_OUTERMOST };

// Goes from one frame to its caller. *is_interrupted says of each in turn whether its pc is an instruction
// yet to be run, and not a return address.
enum walker_step walker_step(struct walker *walker, bool *is_interrupted);
