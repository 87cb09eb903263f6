// Loops with known trips. Each comment gives a name by which the test finds that line.
#include <math.h>

#define KEEP __attribute__((noinline))
enum { N = 2048, ROUNDS = 10000, ROWS = 8 };
float in[N], out[N];
int whole[N];
volatile int divisor = 3;

KEEP void scale(float factor)
{
    for (int i = 0; i < N; i++) // line:scale
        out[i] = in[i] * factor;
}

KEEP float sum(void)
{
    float result = 0;
    for (int i = 0; i < N; i++) // line:sum
        result += in[i];
    return result;
}

KEEP void divide(int rows, int columns)
{
    for (int row = 0; row < rows; row++)                 // line:rows
        for (int column = 0; column < columns; column++) // line:columns
            whole[column] = whole[column] / divisor + row;
}

KEEP void waves(int count)
{
    for (int i = 0; i < count; i++) // line:waves
        out[i] = expf(in[i]);
}

int main(int argc, char **argv)
{
    (void)argv;
    float result = 0;
    for (int round = 0; round < ROUNDS; round++) { // line:rounds
        scale((float)round);
        result += sum();
        divide(ROWS * argc, 100 * argc);
        waves(500 * argc);
    }
    return result != 0;
}
