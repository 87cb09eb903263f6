// settings.h: the circumstances of a recording: how the program was built, and where it ran.
#pragma once
#include "analyzer/profile/builder.h"

// For the builder's process.
void settings_add_process(struct builder *builder);
// Once the profile's program is chosen.
void settings_finish(struct builder *builder);
