// code.h: changes to machine code that other threads may be running. Signal-safe; one caller at a time, with
// signals blocked.
#pragma once
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

enum code_result {
    CODE_WRITTEN,
    CODE_LEFT,    // This change cannot be made safely.
    CODE_REFUSED, // The system allows none.
};

enum { CODE_LONGEST_EDIT = 5 };

// Changes one instruction, and no byte of the next.
struct code_edit {
    uintptr_t address;
    uint8_t size, bytes[CODE_LONGEST_EDIT];
};

void code_prepare(void);                            // While the process has one thread.
bool code_can_read(uintptr_t address, size_t size); // At most a page.
// A thread runs either the old instruction or the new one, never a mixture.
enum code_result code_change(const struct code_edit *edit);
// For bytes that no thread runs yet, in read-only pages.
enum code_result code_add(uintptr_t address, const void *bytes, size_t size);
