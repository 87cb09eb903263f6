// near.h: how likely it is that one name was meant by another.
#pragma once
#include <limits.h>

enum { NEAR_FAR = INT_MAX };

// 0 if they differ only in case and punctuation, more for each slip of the fingers or if one is only a part
// of the other, and NEAR_FAR if a reader would see no likeness.
int near_distance(const char *typed, const char *name);
