#include "words.h"

#include <hprof.h>

int main(void)
{
    int sum = 0;
    for (int i = 0; i < 50; i++)
        sum += smallest_length();
    return sum != 50;
}
