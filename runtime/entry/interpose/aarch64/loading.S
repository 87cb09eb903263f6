// dlopen and dlmopen, which must see their true caller. ../loading.c says where each call goes.
#include "compiler_rt/aarch64/assembly.inc"

.macro route_by function
    stp x0, x1, [sp, -32]!
    .cfi_adjust_cfa_offset 32
    stp x2, x30, [sp, 16]
    .cfi_rel_offset x30, 24
    bl \function
    mov x16, x0
    ldp x2, x30, [sp, 16]
    .cfi_restore x30
    ldp x0, x1, [sp], 32
    .cfi_adjust_cfa_offset -32
    br x16
.endm

WEAK_FUNCTION(dlopen)
    route_by loading_route_dlopen
END(dlopen)

WEAK_FUNCTION(dlmopen)
    route_by loading_route_dlmopen
END(dlmopen)
