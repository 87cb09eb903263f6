// precision.h: how well a profile's leading shares are known.
#pragma once
#include "analyzer/view/view.h"

// Half the widest 95% interval among the five largest shares, in points; 100 without samples.
double precision_of_leaders(const struct view *view);
