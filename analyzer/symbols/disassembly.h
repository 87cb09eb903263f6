// disassembly.h: machine code as text, through libopcodes.
#pragma once
#include "analyzer/symbols/module.h"

struct code_stretch {
    uint64_t start, end;
    const struct symbol *symbol; // NULL if only the unwind tables know it.
};

// The symbol or unnamed function around an address; empty if there is none.
struct code_stretch disassembly_stretch_at(struct module *module, uint64_t address);

// The text is not cleaned, and lasts for the call.
typedef void disassembly_visitor(void *context, uint64_t address, const char *text);

// Visits the instructions in order. Fails if libopcodes does not know the CPU, or the file lacks the code.
MUST_CHECK bool disassemble(struct module *module, struct code_stretch stretch, disassembly_visitor *visit,
                            void *context, struct error *err);
