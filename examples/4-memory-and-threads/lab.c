// Fades one picture into another, frame by frame, and prints a digest of the last frame.
#include <stdio.h>

enum { SIZE = 512, FRAMES = 16 };

static unsigned picture[SIZE][SIZE], target[SIZE][SIZE];

struct band {
    int first_row, end_row;
};

static void paint(void)
{
    for (unsigned row = 0; row < SIZE; row++)
        for (unsigned column = 0; column < SIZE; column++) {
            picture[row][column] = row * column % 65536;
            target[row][column] = (row ^ column) * 64;
        }
}

// One frame: each pixel moves a sixteenth of the way to the target.
static void blend(struct band band)
{
    for (int column = 0; column < SIZE; column++)
        for (int row = band.first_row; row < band.end_row; row++)
            picture[row][column] = (15 * picture[row][column] + target[row][column]) / 16;
}

// Has the type that pthread_create wants.
static void *fade_band(void *band)
{
    for (int frame = 0; frame < FRAMES; frame++)
        blend(*(struct band *)band);
    return NULL;
}

static void fade(void)
{
    struct band whole = {0, SIZE};
    fade_band(&whole);
}

static unsigned digest(void)
{
    unsigned sum = 0;
    for (int row = 0; row < SIZE; row++)
        for (int column = 0; column < SIZE; column++)
            sum = sum * 31 + picture[row][column];
    return sum;
}

int main(void)
{
    paint();
    fade();
    printf("digest %08x\n", digest());
    return 0;
}
