// Picks the loud samples out of two recordings, a slow wave and noise, and prints a digest of each result.
#include <stdio.h>

enum { SAMPLES = 1 << 19, LEVELS = 256, LOUD = LEVELS / 2, PASSES = 4 };

static unsigned char wave[SAMPLES], noise[SAMPLES], kept[SAMPLES];

// In both, every level is about as common as any other.
static void record(void)
{
    unsigned long state = 1;
    for (int i = 0; i < SAMPLES; i++) {
        state = state * 6364136223846793005 + 1442695040888963407;
        noise[i] = (unsigned char)(state >> 56);
        wave[i] = (unsigned char)(i / 64 % LEVELS);
    }
}

// Returns how many it kept.
static int keep_loud(const unsigned char *samples)
{
    int count = 0;
    for (int i = 0; i < SAMPLES; i++)
        if (samples[i] >= LOUD)
            kept[count++] = samples[i];
    return count;
}

static unsigned digest(int count)
{
    unsigned sum = 0;
    for (int i = 0; i < count; i++)
        sum = sum * 31 + kept[i];
    return sum;
}

static unsigned filter_wave(void)
{
    int count = 0;
    for (int pass = 0; pass < PASSES; pass++)
        count = keep_loud(wave);
    return digest(count);
}

static unsigned filter_noise(void)
{
    int count = 0;
    for (int pass = 0; pass < PASSES; pass++)
        count = keep_loud(noise);
    return digest(count);
}

int main(void)
{
    record();
    printf("wave %08x\n", filter_wave());
    printf("noise %08x\n", filter_noise());
    return 0;
}
