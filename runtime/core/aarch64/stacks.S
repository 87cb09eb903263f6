// Running code on another stack; runtime/core/cpu.h has the prototypes.
#include "compiler_rt/aarch64/assembly.inc"
#include <sys/syscall.h>

    .hidden cpu_call_on_stack
FUNCTION(cpu_call_on_stack)
    stp x29, x30, [sp, -16]!
    .cfi_adjust_cfa_offset 16
    .cfi_rel_offset x29, 0
    .cfi_rel_offset x30, 8
    mov x29, sp
    .cfi_def_cfa_register x29
    mov sp, x2
    blr x1
    mov sp, x29
    ldp x29, x30, [sp], 16
    .cfi_def_cfa sp, 0
    .cfi_restore x29
    .cfi_restore x30
    ret
END(cpu_call_on_stack)

    .hidden cpu_clone
FUNCTION(cpu_clone)
    stp x3, x4, [x1, -16]!
    mov x3, x2
    mov x8, SYS_clone
    svc 0
    cbz x0, 1f
    ret
1:  .cfi_undefined x30
    ldp x1, x0, [sp], 16
    blr x1
    mov x0, 0
    mov x8, SYS_exit
    svc 0
END(cpu_clone)
