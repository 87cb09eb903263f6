// The hook of -pg. It keeps every register but the flags, x30, and x16 and x17, which the linker's stubs may
// change in any call. The C code behind it uses no vector register. Not every compiler passes the callee's
// return address, so it is read from the callee's frame record.
#include "compiler_rt/aarch64/assembly.inc"
#include "compiler_rt/layout.h"

#define FRAME_SIZE 160

// The search is that of arcs.c, for the arc from the site in x0 to the hook in x1.
FUNCTION(_mcount)
    adrp x16, arcs_shared
    ldrb w16, [x16, :lo12:arcs_shared]
    cbz w16, 9f
    stp x29, x30, [sp, -FRAME_SIZE]!
    .cfi_remember_state
    .cfi_adjust_cfa_offset FRAME_SIZE
    .cfi_rel_offset x29, 0
    .cfi_rel_offset x30, 8
    stp x0, x1, [sp, 16]
    stp x2, x3, [sp, 32]
    mov x1, x30
    ldr x30, [x29, 8]
    hint 7 // xpaclri
    mov x0, x30
    cmp w16, ARCS_STATE_ON
    b.ne 3f

    mrs x16, tpidr_el0
    adrp x17, :gottprel:arcs_table
    ldr x17, [x17, :gottprel_lo12:arcs_table]
    ldr x16, [x16, x17]
    add x2, x0, x1, lsl 1
    mov x3, ARC_HASH_FACTOR & 0xffff
    movk x3, ARC_HASH_FACTOR >> 16, lsl 16
    mul x2, x2, x3
    lsr x2, x2, ARC_HASH_SHIFT
1:  ldr x3, [x16, ARC_TABLE_MASK]
    and x2, x2, x3
    add x17, x16, x2
    add x2, x2, ARC_SIZE
    ldp x3, x30, [x17, ARC_TABLE_ENTRIES + ARC_HOOK] // And the site.
    cbz x3, 3f
    cmp x3, x1
    ccmp x30, x0, 0, eq
    b.ne 1b
    add x17, x17, ARC_TABLE_ENTRIES + ARC_COUNT
2:  ldxr x3, [x17] // A signal handler in between makes the store fail.
    add x3, x3, 1
    stxr w2, x3, [x17]
    cbnz w2, 2b
    b 4f

3:  stp x4, x5, [sp, 48]
    stp x6, x7, [sp, 64]
    stp x8, x9, [sp, 80]
    stp x10, x11, [sp, 96]
    stp x12, x13, [sp, 112]
    stp x14, x15, [sp, 128]
    str x18, [sp, 144]
    mov x2, 0
    bl arcs_miss
    ldp x4, x5, [sp, 48]
    ldp x6, x7, [sp, 64]
    ldp x8, x9, [sp, 80]
    ldp x10, x11, [sp, 96]
    ldp x12, x13, [sp, 112]
    ldp x14, x15, [sp, 128]
    ldr x18, [sp, 144]

4:  ldp x0, x1, [sp, 16]
    ldp x2, x3, [sp, 32]
    ldp x29, x30, [sp], FRAME_SIZE
    .cfi_restore_state
9:  ret
END(_mcount)

    .globl own_mcount
    .hidden own_mcount
    .set own_mcount, _mcount
