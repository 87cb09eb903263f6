// operands.h: the program and the profiles that a command line names.
#pragma once
#include "analyzer/profile/profile.h"

// Fills in the request's program and paths, which point into `words`.
MUST_CHECK bool operands_read(const char *const *words, size_t count, struct profile_request *request,
                              struct error *err);
// Fails if -o would put a report over a program or a profile. `program` may be NULL.
MUST_CHECK bool operands_check_output(const char *path, const char *program, const char *const *profiles,
                                      size_t count, struct error *err);
