// assembly.inc: what every x86-64 assembly file needs, so that linking it turns off none of the program's
// protections: landing pads, the note that promises them, and a stack that is not executable.
#define BOUND_FUNCTION(binding, name) .text; .p2align 4; binding name; .type name, @function; name: .cfi_startproc; endbr64
#define FUNCTION(name) BOUND_FUNCTION(.globl, name)
#define WEAK_FUNCTION(name) BOUND_FUNCTION(.weak, name)
#define END(name) .cfi_endproc; .size name, . - name

    .section .note.GNU-stack, "", @progbits
    .section .note.gnu.property, "a"
    .p2align 3
    .long 4, 16, 5
    .asciz "GNU"
    .long 0xc0000002, 4, 3, 0 // Indirect branch tracking and shadow stacks.
