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
