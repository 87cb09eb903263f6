// launcher.h: runs a compiler so that it assembles through hprof (assembler.h) and links the runtime.
// The optimiser's options are untouched, so the program's instructions are those of a plain build.
#pragma once
#include "analyzer/instrument/rewrite.h"

// `command` is the compiler's, and may start with ccache or the like. Returns only after a failure.
MUST_CHECK bool launcher_run(char **command, enum instrument_mode mode, struct error *err);
