// distortion.h: warns where counting calls has probably moved the shares by more than their intervals.
#pragma once
#include "analyzer/profile/builder.h"

void distortion_warn(struct builder *builder);
