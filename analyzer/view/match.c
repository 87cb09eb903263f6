// Which functions a pattern from the user stands for.
#include "analyzer/view/view.h"

#include <regex.h>

static bool is_path(const char *path, const char *pattern)
{
    return path && (strcmp(path, pattern) == 0 || strcmp(lbasename(path), pattern) == 0);
}

static bool is_named(const struct profile *profile, const struct profile_function *function,
                     const char *pattern)
{
    (void)profile;
    return strcmp(function->name, pattern) == 0 || strcmp(profile_label(function), pattern) == 0 ||
           (function->symbol && strcmp(function->symbol, pattern) == 0);
}

static bool is_placed(const struct profile *profile, const struct profile_function *function,
                      const char *pattern)
{
    return is_path(function->file, pattern) ||
           (function->module != PROFILE_NONE &&
            is_path(profile->modules.items[function->module].path, pattern));
}

static bool mark(const struct profile *profile, const char *pattern,
                 bool (*fits)(const struct profile *, const struct profile_function *, const char *),
                 bool *matches)
{
    bool any = false;
    for (size_t i = 0; i < profile->functions.count; i++)
        if (fits(profile, &profile->functions.items[i], pattern))
            any = matches[i] = true;
    return any;
}

bool view_match(const struct profile *profile, const char *pattern, bool *matches, struct error *err)
{
    if (mark(profile, pattern, is_named, matches) || mark(profile, pattern, is_placed, matches))
        return true;
    regex_t regex;
    int fault = regcomp(&regex, pattern, REG_EXTENDED | REG_NOSUB);
    if (fault) {
        char reason[100];
        regerror(fault, &regex, reason, sizeof reason);
        return error_usage(err,
                           "\"%s\" is neither a function's name nor a regular expression (%s)\n"
                           "List the names with: hprof --all --expand",
                           pattern, reason);
    }
    bool any = false;
    for (size_t i = 0; i < profile->functions.count; i++)
        if (regexec(&regex, profile->functions.items[i].name, 0, NULL, 0) == 0 ||
            regexec(&regex, profile_label(&profile->functions.items[i]), 0, NULL, 0) == 0)
            any = matches[i] = true;
    regfree(&regex);
    return any ||
           error_set(err,
                     "no function, source file or module in the profile matches \"%s\"\n"
                     "It may not have run, or have been inlined and never sampled. List the names with: "
                     "hprof --all --expand",
                     pattern);
}
