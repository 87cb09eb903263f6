// statistics.h: the distributions behind hprof's intervals, which are all at 95%.
#pragma once

#define NORMAL_95 1.959963984540054

// A value and the interval around it. `high` may be infinite. All three are NAN where there is no value.
struct interval {
    double value, low, high;
};

// How many standard errors a 95% interval reaches to each side. `freedom` is at least 1, and may be infinite.
double student_95(double freedom);
