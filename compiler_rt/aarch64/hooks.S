// The hook of -pg, which is an ordinary call here. Not every compiler passes the callee's return address, so
// it is read from the callee's frame record.
#include "compiler_rt/aarch64/assembly.inc"

FUNCTION(_mcount)
    mov x1, x30
    .cfi_register x30, x1
    ldr x30, [x29, 8]
    hint 7 // xpaclri
    mov x0, x30
    mov x30, x1
    .cfi_restore x30
    mov x2, 0
    b arcs_count
END(_mcount)
