// assembly.inc: what every AArch64 assembly file needs, so that linking it turns off none of the program's
// protections: landing pads (hint 34 is "bti c"), the note that promises them, and a stack that is not
// executable.
#define BOUND_FUNCTION(binding, name) .text; .p2align 4; binding name; .type name, %function; name: .cfi_startproc; hint 34
#define FUNCTION(name) BOUND_FUNCTION(.globl, name)
#define WEAK_FUNCTION(name) BOUND_FUNCTION(.weak, name)
#define END(name) .cfi_endproc; .size name, . - name

    .section .note.GNU-stack, "", %progbits
    .section .note.gnu.property, "a"
    .p2align 3
    .long 4, 16, 5
    .asciz "GNU"
    .long 0xc0000000, 4, 3, 0 // Branch targets and pointer authentication.
