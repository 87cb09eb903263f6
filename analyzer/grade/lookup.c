#include "analyzer/grade/lookup.h"
#include "analyzer/grade/near.h"
#include "analyzer/symbols/names.h"
#include "analyzer/util/text.h"

#include <inttypes.h>

typedef ARRAY(uint32_t) id_list;

bool lookup_was_seen(const struct submission *submission, uint32_t function)
{
    return submission->expanded->row_of_function[function] != PROFILE_NONE;
}

// Without debug information inlined copies are invisible, and glibc counts no calls that libraries make.
bool lookup_never_ran(const struct submission *submission, uint32_t function)
{
    const struct profile *profile = submission->profile;
    const struct profile_function *entry = &profile->functions.items[function];
    return !lookup_was_seen(submission, function) && entry->has_hook && !entry->was_inlined &&
           profile->modules.items[entry->module].has_lines && !profile->estimated;
}

static bool equal_but_for_spaces(const char *a, const char *b)
{
    for (;; a++, b++) {
        a += strspn(a, " ");
        b += strspn(b, " ");
        if (*a != *b || !*a)
            return *a == *b;
    }
}

static bool has_name(const struct profile_function *function, const char *typed)
{
    if (equal_but_for_spaces(typed, function->name) || equal_but_for_spaces(typed, profile_label(function)))
        return true;
    if (!function->symbol || !strchr(typed, '('))
        return function->symbol && strcmp(typed, function->symbol) == 0;
    AUTO_FREE char *signature = name_demangled(function->symbol);
    return equal_but_for_spaces(typed, signature);
}

// What follows "PREFIX:", or NULL.
static const char *after(const char *typed, const char *prefix)
{
    size_t length = strlen(prefix);
    return typed && strncmp(typed, prefix, length) == 0 && typed[length] == ':' ? typed + length + 1 : NULL;
}

static const char *module_name(const struct profile *profile, const struct profile_function *function)
{
    return function->module == PROFILE_NONE ? "" : lbasename(profile->modules.items[function->module].path);
}

// The file may be given with any number of its folders.
static bool matches(const struct profile *profile, const struct profile_function *function, const char *typed)
{
    if (has_name(function, typed))
        return true;
    if (!strchr(typed, ':'))
        return false;
    const char *rest = after(typed, module_name(profile, function));
    for (const char *file = function->file; file && !rest;
         file = strchr(file, '/') ? strchr(file, '/') + 1 : NULL)
        rest = after(typed, file);
    char line[16];
    snprintf(line, sizeof line, "%" PRIu32, function->line);
    return rest && has_name(function, after(rest, line) ?: rest);
}

static size_t count_matches(const struct profile *profile, id_list among, const char *typed)
{
    size_t count = 0;
    ARRAY_EACH (id, among)
        count += matches(profile, &profile->functions.items[*id], typed);
    return count;
}

// The plainest way to name this function and none of its namesakes.
static char *distinct_name(const struct profile *profile, id_list namesakes, uint32_t id)
{
    const struct profile_function *function = &profile->functions.items[id];
    const char *file = function->file ? lbasename(function->file) : module_name(profile, function);
    const char *symbol = function->symbol ? function->symbol : function->name;
    enum { LONGEST_PREFERRED = 60 };
    char *signature = name_demangled(symbol);
    char *forms[] = {
        xasprintf("%s:%s", file, function->name),
        xstrdup(strlen(signature) <= LONGEST_PREFERRED ? signature : ""),
        xasprintf("%s:%" PRIu32 ":%s", file, function->line, function->name),
        xasprintf("%s:%s", module_name(profile, function), function->name),
        xasprintf("%s:%s", function->file ? function->file : file, function->name),
        signature,
    };
    char *chosen = NULL;
    for (size_t i = 0; i < ARRAY_SIZE(forms); i++) {
        if (!chosen && matches(profile, function, forms[i]) &&
            count_matches(profile, namesakes, forms[i]) == 1)
            chosen = text_clean(forms[i]);
        free(forms[i]);
    }
    return chosen ? chosen : xasprintf("%s (inlined)", function->name);
}

static char *explain_namesakes(const struct profile *profile, id_list namesakes, const char *typed)
{
    enum { MOST_SHOWN = 4 };
    char *text = xasprintf("%zu functions are named %s; write one of: ", namesakes.count, typed);
    for (size_t i = 0; i < MIN(namesakes.count, MOST_SHOWN); i++) {
        AUTO_FREE char *name = distinct_name(profile, namesakes, namesakes.items[i]);
        text = reconcat(text, text, i ? "; " : "", name, NULL);
    }
    return reconcat(text, text, namesakes.count > MOST_SHOWN ? "; ..." : "", NULL);
}

struct suggestion {
    const char *name;
    bool is_library;
    int distance;
};

static int by_likelihood(const void *left, const void *right)
{
    const struct suggestion *a = left, *b = right;
    if (a->is_library != b->is_library)
        return COMPARE(a->is_library, b->is_library);
    return a->distance != b->distance ? COMPARE(a->distance, b->distance) : strcmp(a->name, b->name);
}

static char *suggest(const struct profile *profile, const char *typed)
{
    enum { MOST_SHOWN = 3 };
    ARRAY(struct suggestion) near = {0};
    ARRAY_EACH (function, profile->functions) {
        int distance = near_distance(typed, function->name);
        if (distance != NEAR_FAR)
            ARRAY_PUSH(near, (struct suggestion){function->name, function->is_library, distance});
    }
    ARRAY_SORT(near, by_likelihood);
    char *text = NULL;
    for (size_t i = 0, shown = 0; i < near.count && shown < MOST_SHOWN; i++)
        if (!i || near.items[i].name != near.items[i - 1].name)
            text = reconcat(text, shown++ ? text : "; did you mean ", text ? " or " : "", near.items[i].name,
                            NULL);
    free(near.items);
    return text;
}

static char *explain_unknown(const struct profile *profile, const char *typed)
{
    AUTO_FREE char *suggestions = suggest(profile, typed);
    bool lacks_program = profile_program(profile)->state != PROFILE_MODULE_FOUND;
    return xasprintf("no function is named %s%s%s%s", typed, suggestions ? suggestions : "",
                     suggestions ? "?" : ".",
                     lacks_program ? " Its program is gone or rebuilt, so only functions that ran are known."
                     : suggestions ? ""
                                   : " Known are the program's own functions, and those of libraries that a "
                                     "sample hit: see hprof --all --expand.");
}

// The user's functions hide a library's, and one that may have run hides those that did not.
static int precedence(const struct submission *submission, uint32_t id)
{
    return submission->profile->functions.items[id].is_library ? 0 : lookup_never_ran(submission, id) ? 1 : 2;
}

uint32_t lookup_function(const struct submission *submission, const char *typed, char **why)
{
    const struct profile *profile = submission->profile;
    id_list found = {0};
    int best = 0;
    for (uint32_t id = 0; id < profile->functions.count; id++) {
        if (!matches(profile, &profile->functions.items[id], typed) || precedence(submission, id) < best)
            continue;
        if (precedence(submission, id) > best)
            found.count = 0;
        best = precedence(submission, id);
        ARRAY_PUSH(found, id);
    }
    // Namesakes that all never ran have the same figures.
    bool is_clear = found.count == 1 || (found.count && lookup_never_ran(submission, found.items[0]));
    uint32_t id = is_clear ? found.items[0] : PROFILE_NONE;
    if (!is_clear)
        *why = found.count ? explain_namesakes(profile, found, typed) : explain_unknown(profile, typed);
    free(found.items);
    return id;
}
