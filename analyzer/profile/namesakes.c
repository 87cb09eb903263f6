#include "analyzer/profile/namesakes.h"
#include "analyzer/symbols/labels.h"
#include "analyzer/util/pool.h"
#include "analyzer/util/text.h"

struct folded {
    struct builder *builder;
    struct profile_function *function;
};

// A linker may fold thousands of empty functions into one.
static void add_folded_name(void *context, const char *name, bool is_system)
{
    enum { MOST_TEXT = 400 };
    struct folded *folded = context;
    struct profile_function *function = folded->function;
    const char *known = function->folded_with ? function->folded_with : "";
    AUTO_FREE char *item = concat(PROFILE_FOLDED_SEPARATOR, strlen(known) < MOST_TEXT ? name : "others",
                                  PROFILE_FOLDED_SEPARATOR, NULL);
    AUTO_FREE char *items = concat(PROFILE_FOLDED_SEPARATOR, known, PROFILE_FOLDED_SEPARATOR, NULL);
    function->is_library &= is_system;
    if (strstr(items, item))
        return;
    item[strlen(item) - strlen(PROFILE_FOLDED_SEPARATOR)] = '\0';
    AUTO_FREE char *longer = concat(known, item + (*known ? 0 : strlen(PROFILE_FOLDED_SEPARATOR)), NULL);
    function->folded_with = builder_text(folded->builder, longer);
}

void namesakes_add_folded(struct builder *builder, uint32_t function, const struct symbol *symbol)
{
    struct folded folded = {builder, &builder->profile->functions.items[function]};
    struct image *image = &builder->images.items[folded.function->module];
    uint32_t fresh = image->symbols_seen.count;
    if (pair_map_intern(&image->symbols_seen, symbol->start, 0, fresh) == fresh)
        module_each_folded(image->code, symbol, add_folded_name, &folded);
}

void namesakes_warn_of_folded(struct builder *builder)
{
    const struct profile_function *first = NULL;
    size_t count = 0;
    ARRAY_EACH (function, builder->profile->functions)
        if (function->folded_with && !function->is_library &&
            (count++ == 0 || function->calls > first->calls))
            first = function;
    if (first)
        builder_warn(builder,
                     "%s has the same code as %s, so the compiler or linker kept one copy, whose row has the "
                     "calls and time of all of them%s. To keep such functions apart, build with -fno-ipa-icf "
                     "and without --icf.",
                     first->name, first->folded_with,
                     count > 1 ? "; so has each row with \"or\" in its name" : "");
}

struct member {
    struct profile *profile;
    struct profile_function *function;
    size_t order;
    char *label, *key; // Members with equal keys cannot be told apart yet.
};

static int compare_keys(const void *left, const void *right)
{
    const struct member *a = left, *b = right;
    return strcmp(a->key, b->key) ?: COMPARE(a->order, b->order);
}

// Sorts the members by key, and calls `settle` on each run of two or more.
static void each_tie(struct member *members, size_t count, void (*settle)(struct member *tie, size_t count))
{
    qsort(members, count, sizeof *members, compare_keys);
    for (size_t first = 0, end = 0; first < count; first = end) {
        while (end < count && strcmp(members[end].key, members[first].key) == 0)
            end++;
        if (end - first > 1)
            settle(members + first, end - first);
    }
}

static const char *module_of(const struct member *member)
{
    uint32_t module = member->function->module;
    return module == PROFILE_NONE ? "" : lbasename(member->profile->modules.items[module].path);
}

// "net/util.c"
static const char *file_in_folder(const struct member *member)
{
    const char *file = member->function->file ? member->function->file : member->function->unit;
    if (!file)
        return "";
    const char *start = lbasename(file);
    for (start -= start > file; start > file && start[-1] != '/';)
        start--;
    return start;
}

static const char *symbol_of(const struct member *member)
{
    return member->function->symbol ? member->function->symbol : "";
}

static bool all_differ(const struct member *tie, size_t count, const char *(*fact)(const struct member *))
{
    struct string_pool seen = {0};
    size_t i = 0;
    for (; i < count && *fact(&tie[i]) && !pool_find(&seen, fact(&tie[i])); i++)
        pool_copy(&seen, fact(&tie[i]));
    pool_free(&seen);
    return i == count;
}

// For functions that neither their signatures nor their places tell apart.
static void add_other_fact(struct member *tie, size_t count)
{
    const char *(*const facts[])(const struct member *) = {module_of, file_in_folder, symbol_of};
    size_t fact = 0;
    while (fact < ARRAY_SIZE(facts) && !all_differ(tie, count, facts[fact]))
        fact++;
    for (size_t i = 0; i < count; i++) {
        AUTO_FREE char *label = tie[i].label;
        tie[i].label = fact < ARRAY_SIZE(facts) ? xasprintf("%s [%s]", label, facts[fact](&tie[i]))
                                                : xasprintf("%s #%zu", label, i + 1);
    }
}

// Reports show the place of functions with the same label: the file and line, or else a library's name.
static char *key_as_shown(const struct member *member)
{
    const struct profile_function *function = member->function;
    const char *place = function->file ? lbasename(function->file) : module_of(member);
    return xasprintf("%p %s %s:%u", (void *)member->profile, member->label, place, function->line);
}

static void label_namesakes(struct member *tie, size_t count)
{
    AUTO_FREE char **signatures = xcalloc(count, sizeof *signatures),
                   **labels = xcalloc(count, sizeof *labels);
    AUTO_FREE struct member **signed_members = xcalloc(count, sizeof(void *));
    size_t signed_count = 0;
    bool differ = false;
    SLICE_EACH (member, tie, count) {
        const struct profile_function *function = member->function;
        char *signature =
            function->signature ? xstrdup(function->signature) : name_signature(symbol_of(member));
        if (!signature)
            continue;
        signed_members[signed_count] = member;
        signatures[signed_count++] = signature;
        differ |= strcmp(signature, signatures[0]) != 0;
    }
    if (differ)
        labels_tell_apart((const char **)signatures, signed_count, labels);
    for (size_t i = 0; i < signed_count; i++) {
        free(signatures[i]);
        if (differ) {
            free(signed_members[i]->label);
            signed_members[i]->label = labels[i];
        }
    }
    SLICE_EACH (member, tie, count) {
        free(member->key);
        member->key = key_as_shown(member);
    }
    each_tie(tie, count, add_other_fact);
}

void namesakes_label(struct profile *const *profiles, size_t count)
{
    ARRAY(struct member) members = {0};
    for (size_t i = 0; i < count; i++)
        ARRAY_EACH (function, profiles[i]->functions)
            ARRAY_PUSH(members, (struct member){profiles[i], function, members.count, xstrdup(function->name),
                                                xstrdup(function->name)});
    if (members.count)
        each_tie(members.items, members.count, label_namesakes);
    ARRAY_EACH (member, members) {
        const char *folded_with = member->function->folded_with;
        if (folded_with)
            member->label =
                reconcat(member->label, member->label, PROFILE_FOLDED_SEPARATOR, folded_with, NULL);
        member->function->label = builder_text(&(struct builder){.profile = member->profile}, member->label);
        free(member->label);
        free(member->key);
    }
    free(members.items);
}
