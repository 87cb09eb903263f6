// machine_code.h: the instructions of one of a profile's functions, read from its module on demand.
#pragma once
#include "analyzer/profile/profile.h"
#include "analyzer/util/pool.h"

// Its strings are not cleaned.
struct machine_instruction {
    uint64_t address, end;
    const char *text;
    const char *symbol; // The code that holds it, or NULL.
    const char *file;   // Its place within the function; NULL if unknown.
    uint32_t line;
    const char *inlined; // The function inlined there that it belongs to, or NULL.
};

struct machine_code {
    ARRAY(struct machine_instruction) instructions; // By address.
    struct string_pool strings;
};

// The function's first copy, and those that hold any of the rising `addresses`; copies that were inlined too.
// Call machine_code_free whatever the result.
MUST_CHECK bool machine_code_read(const struct profile *profile, const struct profile_function *function,
                                  const uint64_t *addresses, size_t count, struct machine_code *out,
                                  struct error *err);
void machine_code_free(struct machine_code *code);
