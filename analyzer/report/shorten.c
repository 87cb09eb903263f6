#include "analyzer/report/shorten.h"
#include "analyzer/report/words.h"
#include "analyzer/util/text.h"

#include <ctype.h>

enum { DOTS = 3, LEAST_WIDTH = 12, LEAST_END = 6, MOST_WIDENING = 8 };

typedef ARRAY(char *) name_list;

static bool is_within_word(const char *at)
{
    return (isalnum((unsigned char)at[-1]) || at[-1] == '_') && (isalnum((unsigned char)*at) || *at == '_');
}

static bool is_within_character(const char *at)
{
    return ((unsigned char)*at & 0xc0) == 0x80;
}

// How many bytes at the start and at the end the name shares with all its rivals, in whole words if those are
// short, and always in whole characters.
static void find_common_ends(const char *name, name_list rivals, size_t *head, size_t *tail)
{
    size_t length = strlen(name), shortest = length;
    *head = *tail = length;
    ARRAY_EACH (rival, rivals) {
        size_t other = strlen(*rival), first = 0, last = 0;
        shortest = MIN(shortest, other);
        while (first < *head && name[first] == (*rival)[first])
            first++;
        while (last < MIN(*tail, other) && name[length - 1 - last] == (*rival)[other - 1 - last])
            last++;
        *head = first;
        *tail = last;
    }
    *head = MIN(*head, shortest - *tail);
    for (int step = 0; *head && (is_within_character(name + *head) ||
                                 (step < MOST_WIDENING && is_within_word(name + *head)));
         step++)
        --*head;
    for (int step = 0; *tail > 1 && *tail < length &&
                       (is_within_character(name + length - *tail) ||
                        (step < MOST_WIDENING && is_within_word(name + length - *tail)));
         step++)
        --*tail;
}

static char *middle_of(const char *name, size_t head, size_t tail)
{
    return xstrndup(name + head, strlen(name) - head - tail);
}

static char *shorten_rivals(const char *name, name_list rivals, int width)
{
    size_t head, tail;
    find_common_ends(name, rivals, &head, &tail);
    AUTO_FREE char *middle = middle_of(name, head, tail);
    ARRAY_EACH (rival, rivals)
        *rival = middle_of(*rival, head, tail);
    AUTO_FREE char *kept =
        shorten_among(middle, (const char **)rivals.items, rivals.count, width - 2 * DOTS - LEAST_END);
    ARRAY_EACH (rival, rivals)
        free(*rival);
    const char *lead = head && !starts_with(kept, "...") ? "..." : "";
    int room = MAX(width - words_width(lead) - words_width(kept), DOTS + LEAST_END);
    AUTO_FREE char *end = words_shorten(name + strlen(name) - tail, room, true);
    return concat(lead, kept, end, NULL);
}

char *shorten_among(const char *name, const char *const *names, size_t count, int width)
{
    width = MAX(width, LEAST_WIDTH);
    char *plain = words_shorten(name, width, true);
    name_list rivals = {0};
    for (size_t i = 0; words_width(name) > width && i < count; i++)
        if (ends_with(names[i], plain + DOTS) && strcmp(names[i], name) != 0 && words_width(names[i]) > width)
            ARRAY_PUSH(rivals, (char *)names[i]);
    if (!rivals.count)
        return plain;
    free(plain);
    char *text = shorten_rivals(name, rivals, width);
    free(rivals.items);
    return text;
}

char *shorten_row_name(const struct view *view, const struct view_row *row, int width)
{
    char *whole = words_distinct_name(view, row);
    if (words_width(whole) <= width)
        return whole;
    const char *label = profile_label(row->function), *place = whole + strlen(label);
    ARRAY(const char *) labels = {0};
    ARRAY_EACH (other, view->rows)
        if (!other->hidden)
            ARRAY_PUSH(labels, profile_label(other->function));
    AUTO_FREE char *kept = shorten_among(label, labels.items, labels.count, width - words_width(place));
    free(labels.items);
    return reconcat(whole, kept, place, NULL);
}
