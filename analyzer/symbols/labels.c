// A name is read as a row of segments, each some text with optional <arguments>, (parameters) and a tail.
// Names whose segments have the same text are compared list by list and item by item. An item is shown if it
// separates names that nothing before it did, and is itself shortened by the same rule.
#include "analyzer/symbols/labels.h"

#include "analyzer/symbols/syntax.h"
#include "analyzer/util/output_file.h"
#include "analyzer/util/pair_map.h"
#include "analyzer/util/pool.h"
#include "analyzer/util/text.h"

#include <ctype.h>

enum { DEEPEST_ARGUMENT = 12 }; // Below this depth, arguments are shown whole.
enum list { ARGUMENTS, PARAMETERS, LIST_COUNT };

// All text is pooled, so that equal pieces are equal pointers. A piece that is absent is "".
struct segment {
    const char *text;
    const char *lists[LIST_COUNT]; // With their brackets.
    const char *tail;              // Qualifiers, or a lambda's number.
};

struct name {
    ARRAY(struct segment) segments;
    const char *outline;       // The text of all segments.
    uint32_t class;            // Shared with the names that it has not been told from yet.
    ARRAY(const char *) items; // Of the list being compared.
    ARRAY(char) label;
    size_t index; // Among the caller's.
};

// Names with one outline.
struct group {
    struct string_pool *pool;
    struct name *names;
    size_t count, class_count;
    int depth;
};

static void tell_apart(struct string_pool *pool, const char **texts, size_t count, int depth);

static const char *piece(struct string_pool *pool, const char *start, const char *end)
{
    return pool_take(pool, xstrndup(start, end - start));
}

// Drops what a short name drops, and spells clang's lambdas as gcc's.
static char *without_noise(const char *text)
{
    struct output_file plain;
    FILE *out = output_file_open(&plain);
    bool after_lambda = false;
    for (const char *at = text, *past; *at; at = past) {
        past = syntax_skip_noise(text, at);
        if (after_lambda && starts_with(at, "::operator()"))
            past = at + strlen("::operator()");
        after_lambda = *at == '}';
        if (past == at && starts_with(at, "$_") && isdigit((unsigned char)at[2])) {
            fprintf(out, "{lambda#%lu}", strtoul(at + 2, NULL, 10) + 1);
            past = at + 2 + strspn(at + 2, "0123456789");
            after_lambda = true;
        } else if (past == at) {
            fputc(*past++, out);
        }
    }
    fclose(out);
    return plain.bytes;
}

static const char *read_segment(struct string_pool *pool, const char *text, const char *at,
                                struct segment *segment)
{
    const char *start = at;
    while (*at && !strchr("<(#", *at) && !(at > start && (starts_with(at, "::") || *at == '}')))
        at += MAX(syntax_operator_length(text, at), 1);
    segment->text = piece(pool, start, at);
    for (enum list list = ARGUMENTS; list < LIST_COUNT; list++) {
        start = at;
        at = *at == "<("[list] ? syntax_skip_brackets(text, at) : at;
        segment->lists[list] = piece(pool, start, at);
    }
    start = at;
    if (*at == '#')
        at += 1 + strspn(at + 1, "0123456789");
    else if (*segment->lists[PARAMETERS])
        at = syntax_skip_qualifiers(at);
    segment->tail = piece(pool, start, at);
    return at;
}

static struct name read_name(struct string_pool *pool, const char *text, size_t index)
{
    struct name name = {.index = index};
    struct output_file outline;
    FILE *out = output_file_open(&outline);
    for (const char *at = text; *at;) {
        struct segment segment;
        at = read_segment(pool, text, at, &segment);
        ARRAY_PUSH(name.segments, segment);
        fprintf(out, "%zu:%s", strlen(segment.text), segment.text);
    }
    fclose(out);
    name.outline = pool_take(pool, outline.bytes);
    return name;
}

static void read_items(struct string_pool *pool, const char *list, struct name *name)
{
    name->items.count = 0;
    if (strlen(list) <= strlen("()"))
        return;
    AUTO_FREE char *inside = xstrndup(list + 1, strlen(list) - 2);
    for (const char *at = inside; *at; at += strspn(at, ", ")) {
        const char *start = at;
        for (int square = 0; *at && (*at != ',' || square > 0);) {
            square += (*at == '[') - (*at == ']');
            at = strchr("<({", *at) ? syntax_skip_brackets(inside, at) : at + 1;
        }
        ARRAY_PUSH(name->items, piece(pool, start, at - (at > start && at[-1] == ' ')));
    }
}

static void put(struct name *name, const char *text)
{
    for (; *text; text++)
        ARRAY_PUSH(name->label, *text);
}

// Splits the classes by each name's value. Returns whether that separated any names.
static bool separate(struct group *group, const char *const *values)
{
    struct pair_map classes = {0};
    for (size_t i = 0; i < group->count; i++)
        group->names[i].class =
            pair_map_intern(&classes, group->names[i].class, (uintptr_t)values[i], classes.count);
    bool separated = classes.count > group->class_count;
    group->class_count = classes.count;
    pair_map_free(&classes);
    return separated;
}

// Replaces the items that separate names by their labels, and the others by NULL. Returns whether any did.
static bool choose_items(struct group *group)
{
    size_t longest = 0;
    for (size_t i = 0; i < group->count; i++)
        longest = MAX(longest, group->names[i].items.count);
    AUTO_FREE const char **values = xcalloc(group->count, sizeof *values);
    const char *absent = pool_copy(group->pool, "");
    bool any = false;
    for (size_t position = 0; position < longest; position++) {
        for (size_t i = 0; i < group->count; i++)
            values[i] =
                position < group->names[i].items.count ? group->names[i].items.items[position] : absent;
        bool is_shown = separate(group, values);
        if (is_shown && group->depth < DEEPEST_ARGUMENT)
            tell_apart(group->pool, values, group->count, group->depth + 1);
        for (size_t i = 0; i < group->count; i++)
            if (position < group->names[i].items.count)
                group->names[i].items.items[position] = is_shown ? values[i] : NULL;
        any |= is_shown;
    }
    return any;
}

static void put_items(struct name *name, enum list list)
{
    put(name, list == ARGUMENTS ? "<" : "(");
    for (size_t i = 0; i < name->items.count; i++) {
        const char *item = name->items.items[i];
        if (!item && i > 0 && !name->items.items[i - 1])
            continue;
        put(name, i > 0 ? ", " : "");
        put(name, item ? item : "...");
    }
    put(name, list == ARGUMENTS ? ">" : ")");
}

// A list that separates nothing is as in the short name. Within a type, such as a pointer to a function,
// round brackets stay.
static void put_brief_list(struct name *name, const struct segment *segment, enum list list, bool is_type)
{
    const char *text = segment->lists[list];
    if (!*text || (list == PARAMETERS && !is_type))
        return;
    put(name, syntax_is_brief(text, text + strlen(text)) ? text : list == ARGUMENTS ? "<>" : "(...)");
}

static void put_list(struct group *group, size_t position, enum list list)
{
    SLICE_EACH (name, group->names, group->count)
        read_items(group->pool, name->segments.items[position].lists[list], name);
    bool is_shown = group->class_count < group->count && choose_items(group);
    SLICE_EACH (name, group->names, group->count) {
        const struct segment *segment = &name->segments.items[position];
        bool is_scope = position + 1 < name->segments.count && strspn(segment[1].text, ":}") > 0;
        if (is_shown && *segment->lists[list])
            put_items(name, list);
        else
            put_brief_list(name, segment, list, group->depth > 0 && !is_scope);
    }
}

static void label_group(struct group *group)
{
    AUTO_FREE const char **tails = xcalloc(group->count, sizeof *tails);
    for (size_t position = 0; position < group->names->segments.count; position++) {
        for (size_t i = 0; i < group->count; i++) {
            put(&group->names[i], group->names[i].segments.items[position].text);
            tails[i] = group->names[i].segments.items[position].tail;
        }
        put_list(group, position, ARGUMENTS);
        put_list(group, position, PARAMETERS);
        bool has_tails = separate(group, tails);
        for (size_t i = 0; has_tails && i < group->count; i++)
            put(&group->names[i], tails[i]);
    }
}

static int compare_outlines(const void *left, const void *right)
{
    return COMPARE((uintptr_t)((const struct name *)left)->outline,
                   (uintptr_t)((const struct name *)right)->outline);
}

// Replaces each text by its label.
static void tell_apart(struct string_pool *pool, const char **texts, size_t count, int depth)
{
    ARRAY(struct name) names = {0};
    for (size_t i = 0; i < count; i++)
        ARRAY_PUSH(names, read_name(pool, texts[i], i));
    ARRAY_SORT(names, compare_outlines);
    for (size_t first = 0, end = 0; first < names.count; first = end) {
        while (end < names.count && names.items[end].outline == names.items[first].outline)
            end++;
        label_group(&(struct group){pool, names.items + first, end - first, 1, depth});
    }
    ARRAY_EACH (name, names) {
        ARRAY_PUSH(name->label, '\0');
        texts[name->index] = pool_take(pool, name->label.items);
        free(name->segments.items);
        free(name->items.items);
    }
    free(names.items);
}

void labels_tell_apart(const char *const *signatures, size_t count, char **labels)
{
    struct string_pool pool = {0};
    AUTO_FREE const char **texts = xcalloc(count + 1, sizeof *texts);
    for (size_t i = 0; i < count; i++)
        texts[i] = pool_take(&pool, without_noise(signatures[i]));
    tell_apart(&pool, texts, count, 0);
    for (size_t i = 0; i < count; i++)
        labels[i] = xstrdup(texts[i]);
    pool_free(&pool);
}
