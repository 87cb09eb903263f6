// locations.h: writes functions, lines and inlining into a profile, so that it outlives a rebuild.
#pragma once
#include "gmon/file.h"

// Keeps modules open from one file to the next.
struct locator;

struct locator *locator_create(void);
void locator_free(struct locator *locator);
// An address is listed once in the file, in the first process that mentions it. A module that is gone or has
// been rebuilt is passed over.
void locator_add_locations(struct locator *locator, struct gmon_file *file);
