// assembly.inc: what every AArch64 assembly file needs, so that linking it turns off none of the program's
// protections: landing pads (hint 34 is "bti c"), the note that promises them, and a stack that is not
// executable.
#define FUNCTION(name) .text; .p2align 4; .globl name; .type name, %function; name: .cfi_startproc; hint 34
#define END(name) .cfi_endproc; .size name, . - name

    .section .note.GNU-stack, "", %progbits
    .section .note.gnu.property, "a"
    .p2align 3
    .long 4, 16, 5
    .asciz "GNU"
    .long 0xc0000000, 4, 3, 0 // Branch targets and pointer authentication.
