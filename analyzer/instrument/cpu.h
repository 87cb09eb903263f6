// cpu.h: all that instrumenting needs to know about the CPU. cpu_x86_64.c is the only implementation.
// The cpu_put functions write assembly that keeps every register, the red zone and the unwind tables true.
#pragma once
#include "analyzer/instrument/code.h"

#define CPU_NAME "x86-64"
#define CPU_TARGET "x86_64-" // How the compiler's target starts.
#define CPU_STACK_POINTER_NAMES "7 rsp "
#define CPU_JUMP_PREFIXES "notrack bnd "
#define CPU_TRAP "ud2"
enum { CPU_FRAME_AT_ENTRY = 8 };

// Labels of the inserted text. Each ends in a number that is unique in the file.
#define COUNTER_LABEL ".Lhprof.counter"
#define INCREMENT_LABEL ".Lhprof.increment" // Stands before the instruction that adds to that counter.
#define CALL_LABEL ".Lhprof.call"           // Stands after a direct call.

bool cpu_decode(const uint8_t *bytes, size_t size, struct operation *out);
// These look at the text of an instruction.
bool cpu_is_jump_or_call(const char *text);
bool cpu_begins_linker_sequence(const char *text); // One that ends with the next call.

// Whether a counter is cheap to increment where these flags are live.
bool cpu_increment_spares(uint32_t live_flags);
void cpu_put_increment(FILE *out, uint32_t counter, uint32_t live_flags, struct frame_rule frame);
// Adds the number of repetitions of the OPERATION_REPEATED that follows.
void cpu_put_repeats(FILE *out, uint32_t counter, uint32_t live_flags, struct frame_rule frame);

// A loop of one block counts its trips in a borrowed register, because an increment of memory takes longer
// than a whole trip of a tight loop. `registers` are those that the loop uses. -1 if none can be borrowed.
int cpu_loop_register(uint32_t registers);
void cpu_put_loop_start(FILE *out, uint32_t counter, int reg, struct frame_rule frame);
// Stands for the branch that ends the loop. No flag may be live after it.
void cpu_put_loop_end(FILE *out, uint32_t counter, int reg, const struct source_line *branch);

// Stands for a direct call or tail call. A conditional one increments the counter; others only get its label.
void cpu_put_direct_call(FILE *out, uint32_t counter, const struct source_line *line,
                         enum operation_flow flow);
// Whether an indirect jump could be a tail call whose target can be read beforehand.
bool cpu_may_be_tail_call(const struct source_line *line);
// Goes before an indirect call or jump.
void cpu_put_indirect_call(FILE *out, uint32_t label, const struct source_line *line,
                           enum operation_flow flow);
// Goes at the entry of a function that another module may call.
void cpu_put_outside_check(FILE *out, uint32_t label);
// The module's hooks, constructor and destructor. The linker keeps one copy.
void cpu_put_module(FILE *out);
