// The hooks of -pg. They keep every register but the flags, since gcc does not count them as calls and may
// have a live value in any. The stack may be misaligned. The C code behind them uses no vector register.
// A hit touches only the red zone, which the kernel keeps clear of signal frames.
#include "compiler_rt/layout.h"
#include "compiler_rt/x86_64/assembly.inc"

.macro enter
    cmpb $ARCS_STATE_ON, arcs_shared(%rip)
    jb 2f
    mov %rax, -8(%rsp)
    mov %rdi, -16(%rsp)
    mov %rsi, -24(%rsp)
    mov %rdx, -32(%rsp)
    mov (%rsp), %rsi
.endm

// Counts the arc from the site in rdi to the hook in rsi, and returns. The search is that of arcs.c.
.macro count on_miss=miss, on_round=notice
    cmpb $ARCS_STATE_ON, arcs_shared(%rip)
    ja \on_miss
    movq arcs_table@gottpoff(%rip), %rdx
    mov %fs:(%rdx), %rdx
    lea (%rdi,%rsi,2), %rax
    imul $ARC_HASH_FACTOR, %rax, %rax
    shr $ARC_HASH_SHIFT, %rax
1:  and ARC_TABLE_MASK(%rdx), %rax
    cmp %rsi, ARC_TABLE_ENTRIES + ARC_HOOK(%rdx,%rax)
    jne 3f
    cmp %rdi, ARC_TABLE_ENTRIES + ARC_SITE(%rdx,%rax)
    jne 3f
    incq ARC_TABLE_ENTRIES + ARC_COUNT(%rdx,%rax)
    cmpb $0, ARC_TABLE_ENTRIES + ARC_COUNT(%rdx,%rax)
    je \on_round
4:  mov -8(%rsp), %rax
    mov -16(%rsp), %rdi
    mov -24(%rsp), %rsi
    mov -32(%rsp), %rdx
2:  ret
3:  cmpq $0, ARC_TABLE_ENTRIES + ARC_HOOK(%rdx,%rax)
    lea ARC_SIZE(%rax), %rax
    jne 1b
    jmp \on_miss
.endm

// When a stub has called, the hook is the one that the stub stands in for.
.macro hook_of_stub register
    and $-STUB_SIZE, \register
    mov STUB_HOOK(\register), \register
.endm

.macro private_name name
    .globl \name
    .hidden \name
.endm

// Called before the prologue. A nested function has pushed its static chain, and pops it next.
.macro count_at_entry
    mov 8(%rsp), %rdi
    cmpw $0x5a41, (%rsi) // pop %r10
    cmove 16(%rsp), %rdi
    count
.endm

// Called after the prologue, so the frame pointer leads to the return address.
    .text
    .p2align 6
    private_name own_mcount
own_mcount:
FUNCTION(mcount)
    enter
    mov 8(%rbp), %rdi
    count
END(mcount)
    .globl _mcount
    .type _mcount, @function
    .set _mcount, mcount

    .p2align 6
    private_name own_fentry
own_fentry:
FUNCTION(__fentry__)
    enter
    count_at_entry
END(__fentry__)

    .hidden mcount_for_stub, fentry_for_stub, enter_for_stub, notice, miss
FUNCTION(mcount_for_stub)
    enter
    hook_of_stub %rsi
    mov 8(%rbp), %rdi
    count
END(mcount_for_stub)

FUNCTION(fentry_for_stub)
    enter
    hook_of_stub %rsi
    count_at_entry
END(fentry_for_stub)

// The compiler made an ordinary call, with the function in rdi and the site in rsi.
FUNCTION(enter_for_stub)
    mov %rdi, %rdx
    mov %rsi, %rdi
    mov (%rsp), %rsi
    hook_of_stub %rsi
    jmp arcs_count
END(enter_for_stub)

// The two hooks of block_table.h. As a return address would, the arc's hook lies one byte into the target.
    .hidden block_indirect_hook, block_outside_hook, miss_at_site, miss_from_outside
FUNCTION(block_indirect_hook)
    enter
    mov %rsi, %rdi
    mov 8(%rsp), %rsi
    inc %rsi
    count miss_at_site, 4f
END(block_indirect_hook)

FUNCTION(block_outside_hook)
    enter
    mov 8(%rsp), %rdi
    count miss_from_outside, 4f
END(block_outside_hook)

// These finish a hook in C.
FUNCTION(miss_at_site)
    lea blocks_miss_at_site(%rip), %rax
    jmp 1f
END(miss_at_site)

FUNCTION(miss_from_outside)
    lea blocks_miss_from_outside(%rip), %rax
    jmp 1f
END(miss_from_outside)

FUNCTION(notice)
    mov ARC_TABLE_ENTRIES + ARC_COUNT(%rdx,%rax), %rdx
    lea arcs_notice(%rip), %rax
    jmp 1f
END(notice)

FUNCTION(miss)
    lea arcs_miss(%rip), %rax
1:  lea -80(%rsp), %rsp // Over the four saved registers, with room for six more.
    .cfi_adjust_cfa_offset 80
    mov %rbx, (%rsp)
    .cfi_rel_offset %rbx, 0
    mov %rcx, 8(%rsp)
    mov %r8, 16(%rsp)
    mov %r9, 24(%rsp)
    mov %r10, 32(%rsp)
    mov %r11, 40(%rsp)
    mov %rsp, %rbx
    .cfi_def_cfa_register %rbx
    and $-16, %rsp
    mov %rdx, %rcx
    xor %edx, %edx
    call *%rax
    mov %rbx, %rsp
    .cfi_def_cfa_register %rsp
    mov (%rsp), %rbx
    .cfi_restore %rbx
    mov 8(%rsp), %rcx
    mov 16(%rsp), %r8
    mov 24(%rsp), %r9
    mov 32(%rsp), %r10
    mov 40(%rsp), %r11
    mov 48(%rsp), %rdx
    mov 56(%rsp), %rsi
    mov 64(%rsp), %rdi
    mov 72(%rsp), %rax
    lea 80(%rsp), %rsp
    .cfi_adjust_cfa_offset -80
    ret
END(miss)
