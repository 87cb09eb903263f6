// Brightens a strip of pixels again and again, and prints two measures of it.
#include <stdio.h>

enum { SIZE = 4096, ROUNDS = 30000 };

struct strip {
    unsigned char *pixels;
    int size;
};

static unsigned char pixels[SIZE], mask[SIZE];
static unsigned running[SIZE];

void brighten(struct strip *strip, unsigned char step);
long weight(void);
void apply_mask(void);
unsigned digest(void);

void brighten(struct strip *strip, unsigned char step)
{
    for (int i = 0; i < strip->size; i++)
        strip->pixels[i] += step;
}

// The sum is a whole number below 2^24, so a float holds it exactly.
long weight(void)
{
    float sum = 0;
    for (int i = 0; i < SIZE; i++)
        sum += (float)pixels[i];
    return (long)sum;
}

void apply_mask(void)
{
    for (int i = 0; i < SIZE; i++)
        pixels[i] ^= mask[i];
}

unsigned digest(void)
{
    for (int i = 1; i < SIZE; i++)
        running[i] = 31 * running[i - 1] + pixels[i];
    return running[SIZE - 1];
}

int main(void)
{
    struct strip strip = {pixels, SIZE};
    long weights = 0;
    unsigned digests = 0;
    for (int i = 0; i < SIZE; i++)
        mask[i] = (unsigned char)(i * i / 7);
    for (int round = 0; round < ROUNDS; round++) {
        brighten(&strip, (unsigned char)round);
        apply_mask();
        weights += weight();
        digests += round % 4 ? 0 : digest();
    }
    printf("weight %ld, digest %08x\n", weights, digests);
    return 0;
}
