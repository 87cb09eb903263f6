// main computes nothing itself: it spends as long in snprintf as in strtod, by its own clock.
#include <stdio.h>
#include <stdlib.h>
#include <time.h>

enum { BATCH = 2000 };

int main(void)
{
    char text[400];
    double sum = 0;
    while (clock() < CLOCKS_PER_SEC / 10)
        for (int i = 0; i < BATCH; i++)
            sum += snprintf(text, sizeof text, "%.300f", 1.0 / (i + 3));
    while (clock() < CLOCKS_PER_SEC / 5)
        for (int i = 0; i < BATCH; i++)
            sum += strtod(text, NULL);
    return sum < 0;
}
