// advice.h: tells the user what limits a finished profile, and how to get a better one.
#pragma once
#include "analyzer/profile/builder.h"

void advice_add(struct builder *builder);
