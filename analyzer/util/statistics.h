// statistics.h: the distributions behind hprof's intervals.
#pragma once

#define NORMAL_95 1.959963984540054

// A value and the interval around it. `high` may be infinite. All three are NAN where there is no value.
struct interval {
    double value, low, high;
};

// How many standard errors a 95% interval reaches to each side. `freedom` is at least 1, and may be infinite.
double student_95(double freedom);
// How many standard deviations a normal value exceeds, in either direction, with this probability.
double normal_factor(double probability);
// Student's factor for the same probability as a normal factor of `z`.
double student_factor(double freedom, double z);
