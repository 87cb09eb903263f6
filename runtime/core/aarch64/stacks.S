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
    mov x2, x5
    mov x4, x5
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

.macro move_vectors instruction
    add x9, sp, 16
    \instruction {v0.2d-v3.2d}, [x9], 64
    \instruction {v4.2d-v7.2d}, [x9], 64
    \instruction {v8.2d-v11.2d}, [x9], 64
    \instruction {v12.2d-v15.2d}, [x9], 64
    \instruction {v16.2d-v19.2d}, [x9], 64
    \instruction {v20.2d-v23.2d}, [x9], 64
    \instruction {v24.2d-v27.2d}, [x9], 64
    \instruction {v28.2d-v31.2d}, [x9], 64
.endm

// SVE's wider registers are the caller's to save around a hook, which is an ordinary call to the compiler.
    .hidden cpu_call_keeping_vectors
FUNCTION(cpu_call_keeping_vectors)
    sub sp, sp, 528
    .cfi_adjust_cfa_offset 528
    str x30, [sp]
    .cfi_rel_offset x30, 0
    move_vectors st1
    blr x1
    move_vectors ld1
    ldr x30, [sp]
    .cfi_restore x30
    add sp, sp, 528
    .cfi_adjust_cfa_offset -528
    ret
END(cpu_call_keeping_vectors)

.macro move_kept_registers instruction
    \instruction x19, x20, [sp]
    \instruction x21, x22, [sp, 16]
    \instruction x23, x24, [sp, 32]
    \instruction x25, x26, [sp, 48]
    \instruction x27, x28, [sp, 64]
    \instruction x29, x30, [sp, 80]
.endm

    .hidden cpu_attempt
FUNCTION(cpu_attempt)
    sub sp, sp, 96
    .cfi_adjust_cfa_offset 96
    move_kept_registers stp
    .cfi_rel_offset x30, 88
    mov x9, sp
    str x9, [x2]
    blr x1
    mov x0, 1
.Lend_attempt:
    move_kept_registers ldp
    .cfi_restore x30
    add sp, sp, 96
    .cfi_adjust_cfa_offset -96
    ret
END(cpu_attempt)

    .hidden cpu_abandon
FUNCTION(cpu_abandon)
    mov sp, x0
    mov x0, 0
    b .Lend_attempt
END(cpu_abandon)
