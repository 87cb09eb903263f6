#include "analyzer/report/labels.h"

#include <math.h>

char *label_of(const struct profile_function *function, bool has_namesake)
{
    if (!has_namesake || !function->file)
        return xstrdup(function->name);
    return xasprintf("%s (%s:%u)", function->name, lbasename(function->file), function->line);
}

int label_width(const struct profile_function *function, bool has_namesake, bool all)
{
    AUTO_FREE char *label = label_of(function, has_namesake);
    return all ? words_width(label) : MIN(words_width(label), LABEL_WIDTH);
}

void label_put(const struct profile_function *function, bool has_namesake, int width, FILE *out)
{
    AUTO_FREE char *label = label_of(function, has_namesake);
    int written = words_put_name(out, label, width);
    fprintf(out, "%*s", MAX(width - written, 0), "");
}

struct word label_count(double count)
{
    if (count < 1e15 && (count >= 100 || count == round(count)))
        return word_count((uint64_t)round(count));
    return word_format(isinf(count) ? "over 1e308" : "%.3g", count);
}

struct word label_time(double ns)
{
    static const struct {
        const char *name;
        double seconds;
    } units[] = {{"years", 365.25 * 86400}, {"days", 86400}, {"hours", 3600}, {"minutes", 60}};
    struct word word = {0};
    if (isinf(ns))
        return (struct word){"for ever"};
    for (size_t i = 0; i < ARRAY_SIZE(units) && !*word.text; i++) {
        double amount = ns / 1e9 / units[i].seconds;
        if (amount >= 99.5 && amount < 1e9)
            word = word_format("%s %s", word_count((uint64_t)round(amount)).text, units[i].name);
        else if (amount >= 2)
            word = word_format("%.2g %s", amount, units[i].name);
    }
    return *word.text ? word : word_duration(ns);
}
