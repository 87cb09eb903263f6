// eh_frame.h: finds the entry of a module's unwind table (.eh_frame) that covers an address. Signal-safe.
//
// The tables may hold any nonsense: nothing outside the module's readable segments is read. All addresses are
// those of the module's image in this process.
#pragma once
#include "base/buffer.h"
#include "runtime/core/elf_image.h"
#include "runtime/unwind/cursor.h"

// The search table of .eh_frame_hdr: pairs of 32-bit offsets from `base`, sorted by the first.
struct eh_index {
    uintptr_t base;
    const struct eh_pair {
        int32_t function, fde;
    } __attribute__((packed, may_alias)) * pairs;
    size_t count;
};

// A frame description entry, with what it inherits from its common information entry (CIE).
struct fde {
    uintptr_t start, size;               // The code that it covers.
    struct cursor initial, instructions; // The CIE's call frame instructions, and its own.
    uint64_t code_factor, data_factor;   // Operands of instructions are multiplied by these.
    uint64_t return_column;              // The register whose rule gives the return address.
    uint8_t encoding;                    // Of code addresses.
    bool is_signal_frame;
};

enum eh_result { EH_FOUND, EH_NOT_COVERED, EH_DAMAGED };

// `own_index` serves if the linker made none, and may be NULL.
enum eh_result eh_frame_find(const struct elf_image *image, const struct eh_index *own_index,
                             uintptr_t address, struct fde *fde);
// Indexes the file at `path`, which is loaded as `image`: `gcc -static` leaves out .eh_frame_hdr. The pairs
// live in `storage`, which starts empty. The count is 0 on failure.
struct eh_index eh_frame_make_index(const char *path, const struct elf_image *image, struct buffer *storage);

// From `address` to the end of its segment. It has failed if no readable segment holds the address.
struct cursor eh_frame_cursor(const struct elf_image *image, uintptr_t address);
// Reads a code address in one of the DW_EH_PE encodings.
uintptr_t eh_frame_address(const struct elf_image *image, struct cursor *cursor, uint8_t encoding);
