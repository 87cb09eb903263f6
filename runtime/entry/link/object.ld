/* Joins the runtime into one object, with its code in one piece so that a sample can tell it apart. */
SECTIONS {
    .text : { HIDDEN(code_start = .); *(.text .text.*) HIDDEN(code_end = .); }
}
