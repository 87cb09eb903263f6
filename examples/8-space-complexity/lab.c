// Prints the edit distance between two strands of DNA. Usage: lab [LENGTH]
#include <stdio.h>
#include <stdlib.h>

static void *checked(void *block)
{
    if (!block) {
        fputs("Out of memory\n", stderr);
        exit(1);
    }
    return block;
}

static char *make_strand(size_t length)
{
    static unsigned state = 7;
    char *strand = NULL;
    for (size_t i = 0; i < length; i++) {
        strand = checked(realloc(strand, i + 1));
        state = state * 1103515245 + 12345;
        strand[i] = "ACGT"[state >> 16 & 3];
    }
    return strand;
}

// The cost of a cell, from its three neighbours. Every cell must go through here.
static int cheapest(int diagonal, int above, int left, int differs)
{
    int gap = (above < left ? above : left) + 1;
    return diagonal + differs < gap ? diagonal + differs : gap;
}

static int edit_distance(const char *a, const char *b, size_t length)
{
    int **rows = checked(malloc((length + 1) * sizeof *rows));
    for (size_t i = 0; i <= length; i++) {
        rows[i] = checked(malloc((length + 1) * sizeof **rows));
        for (size_t j = 0; j <= length; j++)
            if (i == 0 || j == 0)
                rows[i][j] = (int)(i + j);
            else
                rows[i][j] =
                    cheapest(rows[i - 1][j - 1], rows[i - 1][j], rows[i][j - 1], a[i - 1] != b[j - 1]);
    }
    int distance = rows[length][length];
    for (size_t i = 0; i < length; i++)
        free(rows[i]);
    free(rows);
    return distance;
}

int main(int argc, char **argv)
{
    size_t length = argc > 1 ? strtoul(argv[1], NULL, 10) : 3000;
    if (length < 1 || length > 1000000) {
        fputs("Usage: lab [LENGTH], from 1 to 1000000\n", stderr);
        return 2;
    }
    char *a = make_strand(length), *b = make_strand(length);
    printf("The strands are %d edits apart.\n", edit_distance(a, b, length));
    free(a);
    free(b);
    return 0;
}
