#include "analyzer/grade/near.h"
#include "analyzer/util/memory.h"

#include <ctype.h>
#include <stdbool.h>

enum { LONGEST = 128, MOST_EDITS = 3 };

// Keeps the end of a long name, where it says most.
static int essence(const char *name, char out[LONGEST + 1])
{
    size_t size = strlen(name);
    int length = 0;
    for (name += size - MIN(size, LONGEST); *name; name++)
        if (*name != '_' && *name != ' ')
            out[length++] = (char)tolower((unsigned char)*name);
    out[length] = 0;
    return length;
}

// Insertions, deletions, replacements and swaps of neighbours.
static int edits_between(const char *a, int a_length, const char *b, int b_length)
{
    int rows[3][LONGEST + 1] = {0};
    for (int i = 0; i <= a_length; i++) {
        int *row = rows[i % 3], *above = rows[(i + 2) % 3], *two_above = rows[(i + 1) % 3];
        for (int k = 0; k <= b_length; k++) {
            if (!i || !k) {
                row[k] = i + k;
                continue;
            }
            row[k] = MIN(MIN(row[k - 1], above[k]) + 1, above[k - 1] + (a[i - 1] != b[k - 1]));
            if (i > 1 && k > 1 && a[i - 1] == b[k - 2] && a[i - 2] == b[k - 1])
                row[k] = MIN(row[k], two_above[k - 2] + 1);
        }
    }
    return rows[a_length % 3][b_length];
}

int near_distance(const char *typed, const char *name)
{
    char a[LONGEST + 1], b[LONGEST + 1];
    int a_length = essence(typed, a), b_length = essence(name, b), gap = abs(a_length - b_length);
    int allowed = MIN(MAX(a_length, b_length) / 3, MOST_EDITS);
    int edits = gap <= allowed ? edits_between(a, a_length, b, b_length) : NEAR_FAR;
    if (edits <= allowed)
        return edits;
    bool is_part = MIN(a_length, b_length) >= 3 && (strstr(a, b) || strstr(b, a));
    if (!is_part)
        return NEAR_FAR;
    // A name is most often typed without its class or name space.
    bool is_end = b_length > a_length && strcmp(b + gap, a) == 0;
    return MOST_EDITS + gap + (is_end ? 0 : LONGEST);
}
