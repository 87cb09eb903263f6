// Textbook algorithms, each with a comparison function of its own: growth sorts|fibonacci N
#include <stdlib.h>
#include <string.h>

static unsigned seed = 1;
static volatile long sink;

int insertion_less(int a, int b)
{
    return a < b;
}

int merge_less(int a, int b)
{
    return a < b;
}

int search_less(int a, int b)
{
    return a < b;
}

void insertion_sort(int *items, int count)
{
    for (int i = 1, j; i < count; i++) {
        int item = items[i];
        for (j = i; j > 0 && insertion_less(item, items[j - 1]); j--)
            items[j] = items[j - 1];
        items[j] = item;
    }
}

void merge_sort(int *items, int *spare, int count)
{
    if (count < 2)
        return;
    int half = count / 2, left = 0, right = half, done = 0;
    merge_sort(items, spare, half);
    merge_sort(items + half, spare, count - half);
    while (left < half)
        spare[done++] =
            right < count && merge_less(items[right], items[left]) ? items[right++] : items[left++];
    memcpy(items, spare, done * sizeof *items);
}

int binary_search(const int *items, int count, int wanted)
{
    int low = 0, high = count;
    while (low < high) {
        int middle = (low + high) / 2;
        if (search_less(items[middle], wanted))
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

long fibonacci(int n)
{
    return n < 2 ? n : fibonacci(n - 1) + fibonacci(n - 2);
}

int draw(void)
{
    return (int)((seed = seed * 1664525 + 1013904223) >> 8);
}

int main(int argc, char **argv)
{
    int count = argc > 2 ? (int)strtol(argv[2], NULL, 10) : 0;
    if (count < 1)
        return 2;
    if (strcmp(argv[1], "fibonacci") == 0) {
        sink = fibonacci(count);
        return 0;
    }
    int *items = calloc(count, 3 * sizeof *items), *copy = items + count, *spare = copy + count;
    for (int i = 0; i < count; i++)
        items[i] = copy[i] = draw();
    insertion_sort(items, count);
    merge_sort(copy, spare, count);
    for (int i = 0; i < 100; i++)
        sink = binary_search(items, count, draw());
    free(items);
    return 0;
}
