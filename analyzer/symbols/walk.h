// walk.h: steps through a stretch of a module's code, one instruction at a time.
#pragma once
#include "analyzer/symbols/cpu.h"
#include "analyzer/symbols/module.h"

struct walk {
    struct decoder decoder;
    const uint8_t *bytes;
    size_t left;
    uint64_t address, next; // Of the current instruction, and of the one after it.
    struct instruction instruction;
};

// The walk is empty where the CPU is unknown or the code is not in the file.
struct walk walk_start(struct module *module, uint64_t start, uint64_t size, bool thumb);
bool walk_step(struct walk *walk);
