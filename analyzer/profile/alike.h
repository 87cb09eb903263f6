// alike.h: loads two profiles so that they can be compared.
#pragma once
#include "analyzer/profile/profile.h"

// An executable at hand shows inlined functions and tail calls that a profile alone may not, which would look
// like changes. So both sides get only what both can have. On success the caller owns both of `out`.
MUST_CHECK bool profile_load_alike(const struct profile_request requests[2], struct profile *out[2],
                                   struct error *err);
