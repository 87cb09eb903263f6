// Running code on another stack; runtime/core/cpu.h has the prototypes.
#include "compiler_rt/x86_64/assembly.inc"
#include <sys/syscall.h>

    .hidden cpu_call_on_stack
FUNCTION(cpu_call_on_stack)
    push %rbp
    .cfi_adjust_cfa_offset 8
    .cfi_rel_offset %rbp, 0
    mov %rsp, %rbp
    .cfi_def_cfa_register %rbp
    mov %rdx, %rsp
    call *%rsi
    leave
    .cfi_def_cfa %rsp, 8
    ret
END(cpu_call_on_stack)

    .hidden cpu_clone
FUNCTION(cpu_clone)
    sub $16, %rsi
    mov %rcx, (%rsi)
    mov %r8, 8(%rsi)
    mov %rdx, %r8
    mov %r9, %rdx
    mov %r9, %r10
    mov $SYS_clone, %eax
    syscall
    test %rax, %rax
    jz 1f
    ret
1:  .cfi_undefined %rip
    pop %rax
    pop %rdi
    call *%rax
    xor %edi, %edi
    mov $SYS_exit, %eax
    syscall
END(cpu_clone)

    .hidden cpu_attempt
FUNCTION(cpu_attempt)
    .irp register, rbp, rbx, r12, r13, r14, r15, rax // The last one aligns the stack.
    push %\register
    .cfi_adjust_cfa_offset 8
    .endr
    mov %rsp, (%rdx)
    call *%rsi
    mov $1, %eax
.Lend_attempt:
    .irp register, rcx, r15, r14, r13, r12, rbx, rbp
    pop %\register
    .cfi_adjust_cfa_offset -8
    .endr
    ret
END(cpu_attempt)

    .hidden cpu_abandon
FUNCTION(cpu_abandon)
    mov %rdi, %rsp
    xor %eax, %eax
    jmp .Lend_attempt
END(cpu_abandon)
