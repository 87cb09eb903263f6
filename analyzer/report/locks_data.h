// locks_data.h: the JSON report's fields on locks. Private to this folder.
#pragma once
#include "analyzer/view/view.h"

void json_put_locks(const struct profile *profile, FILE *out);
