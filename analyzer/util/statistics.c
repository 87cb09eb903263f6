#include "analyzer/util/statistics.h"

#include <math.h>

// Fisher's expansion in powers of 1 / freedom, which is within 0.2% from three degrees on. Below that, the
// exact values for one and two degrees are joined by lines in 1 / freedom, on which the logarithm nearly
// lies.
double student_95(double freedom)
{
    static const double exact[] = {12.706205, 4.302653, 3.182446};
    if (freedom < 3) {
        int below = freedom < 2 ? 1 : 2;
        double along = (1.0 / below - 1 / fmax(freedom, 1)) * below * (below + 1);
        return exact[below - 1] * pow(exact[below] / exact[below - 1], along);
    }
    double z = NORMAL_95, s = z * z;
    double terms[] = {(s + 1) / 4, ((5 * s + 16) * s + 3) / 96, (((3 * s + 19) * s + 17) * s - 15) / 384,
                      ((((79 * s + 776) * s + 1482) * s - 1920) * s - 945) / 92160};
    double sum = 0;
    for (int i = 3; i >= 0; i--)
        sum = (sum + terms[i]) / freedom;
    return z * (1 + sum);
}

double normal_factor(double probability)
{
    enum { HALVINGS = 24 };
    double low = 0, high = 8;
    for (int i = 0; i < HALVINGS; i++)
        *(erfc((low + high) / 2 / M_SQRT2) > probability ? &low : &high) = (low + high) / 2;
    return high;
}

// Wallace's approximation: z = (8 f + 1) / (8 f + 3) * sqrt(f log(1 + t^2 / f)), solved for t.
static double approximate_student(double freedom, double z)
{
    return sqrt(freedom * expm1(pow(z * (8 * freedom + 3) / (8 * freedom + 1), 2) / freedom));
}

double student_factor(double freedom, double z)
{
    if (isinf(freedom))
        return z;
    freedom = fmax(freedom, 1);
    return student_95(freedom) * approximate_student(freedom, z) / approximate_student(freedom, NORMAL_95);
}
