// installation.h: finds hprof's other files beside the running executable, so that the tree can be moved.
#pragma once
#include "base/error.h"

// The absolute path of PREFIX/`name`, which the caller frees. NULL, with an error, if it is not there.
MUST_CHECK char *installation_find(const char *name, struct error *err);
