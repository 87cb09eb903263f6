// annotate.h: the source or machine code of some rows, with its costs. The caller checks the stream for
// errors.
#pragma once
#include "analyzer/view/annotation.h"

void annotate_text(const struct view *view, struct annotation_options options, const uint32_t *rows,
                   size_t count, FILE *out);
void annotate_json(const struct view *view, struct annotation_options options, const uint32_t *rows,
                   size_t count, FILE *out);
