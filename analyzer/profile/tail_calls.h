// tail_calls.h: restores the steps that a compiler hid by turning calls into jumps.
#pragma once
#include "analyzer/profile/builder.h"

// The frames between the call that returns to this address and the function that was found running under it,
// outermost first; none if the call went straight there or through a pointer. The first is certain, being
// the call's target. Of the others, only those are given that every path of jumps passes through.
struct span tail_calls_between(struct builder *builder, uint32_t module, uint64_t return_address,
                               struct place callee);
// The same for a call that ended in malloc or the like, as that of `void *make(void) { return malloc(8); }`.
struct span tail_calls_to_allocator(struct builder *builder, uint32_t module, uint64_t return_address);
// Whether direct jumps lead from a symbol of the module to the callee.
bool tail_calls_lead_to(struct builder *builder, uint32_t module, const struct symbol *from,
                        struct place callee);
// The symbol's direct jumps to other symbols, among the builder's `jumps`.
struct span tail_calls_of(struct builder *builder, uint32_t module, const struct symbol *symbol);
