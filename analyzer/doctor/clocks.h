// clocks.h: the findings on which clocks can sample here.
#pragma once
#include "analyzer/doctor/doctor.h"

void doctor_examine_clocks(struct diagnosis *diagnosis);
