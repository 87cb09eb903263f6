// drift.h: notices when the machine's speed may have changed between two recordings. Private to this folder.
#pragma once
#include "analyzer/compare/diff.h"

// The factor by which every part of the program moved, at least; 1 if they went different ways, or if a
// difference between the sides explains it. The rows must be paired.
double drift_shared_by_all(const struct diff *diff);
// Widens the interval to allow that the machine caused that.
struct interval drift_allow_for(struct interval ratio, double drift);
// Whether the program had the same arguments on both sides.
bool drift_arguments_agree(const struct diff *diff);
