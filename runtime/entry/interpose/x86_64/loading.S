// dlopen and dlmopen, which must see their true caller. ../loading.c says where each call goes.
#include "compiler_rt/x86_64/assembly.inc"

.macro route_by function
    .irp register, rdi, rsi, rdx
    push %\register
    .cfi_adjust_cfa_offset 8
    .endr
    call \function
    .irp register, rdx, rsi, rdi
    pop %\register
    .cfi_adjust_cfa_offset -8
    .endr
    jmp *%rax
.endm

WEAK_FUNCTION(dlopen)
    route_by loading_route_dlopen
END(dlopen)

WEAK_FUNCTION(dlmopen)
    route_by loading_route_dlmopen
END(dlmopen)
