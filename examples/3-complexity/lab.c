// Counts how many different tickets a raffle has sold. Usage: lab [TICKETS]
#include <stdio.h>
#include <stdlib.h>

// Negative, zero or positive, as qsort wants it. Only this function may look at a ticket's number.
static int compare(const void *left, const void *right)
{
    int a = *(const int *)left, b = *(const int *)right;
    return (a > b) - (a < b);
}

static int draw_ticket(int count)
{
    static unsigned state = 11;
    state = state * 1103515245 + 12345;
    return (int)((state >> 4) % (4 * (unsigned)count));
}

static int is_repeat(const int *tickets, int index)
{
    for (int earlier = 0; earlier < index; earlier++)
        if (compare(&tickets[earlier], &tickets[index]) == 0)
            return 1;
    return 0;
}

// May reorder the tickets.
static int count_different(int *tickets, int count)
{
    int different = 0;
    for (int i = 0; i < count; i++)
        different += !is_repeat(tickets, i);
    return different;
}

int main(int argc, char **argv)
{
    long count = argc > 1 ? strtol(argv[1], NULL, 10) : 8000;
    int *tickets = count > 0 && count <= 100000000 ? calloc((size_t)count, sizeof *tickets) : NULL;
    if (!tickets) {
        fputs("Usage: lab [TICKETS], from 1 to 100000000\n", stderr);
        return 2;
    }
    for (int i = 0; i < count; i++)
        tickets[i] = draw_ticket((int)count);
    printf("%d of %ld tickets differ.\n", count_different(tickets, (int)count), count);
    free(tickets);
    return 0;
}
