// assembler.h: what hprof does when a compiler runs it as `as`. It assembles the text once to learn its
// machine code, inserts counters, and assembles it again. What it cannot change safely, it assembles as it
// is, with a warning.
#pragma once
#include "analyzer/instrument/rewrite.h"

// Names the real assembler.
#define ASSEMBLER_VARIABLE "HPROF_ASSEMBLER"

// The assembler option that asks for a mode. The real assembler refuses it, so it cannot go unheeded.
const char *assembler_option(enum instrument_mode mode);
// Takes the real assembler's arguments. Returns only after a failure of its own.
MUST_CHECK bool assembler_run(char **argv, struct error *err);
