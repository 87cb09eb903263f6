// verdict.h: the stages that fill a diff once its rows are paired. Private to this folder.
#pragma once
#include "analyzer/compare/diff.h"

// Every change, of the whole and of each row. The rows have their `calls` and `inlined`.
void verdicts_give(struct diff *diff);
void notes_add(struct diff *diff);
