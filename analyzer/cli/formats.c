#include "analyzer/cli/formats.h"
#include "analyzer/cli/operands.h"
#include "analyzer/util/text.h"

#include <fnmatch.h>

// Of the patterns that a file's name matches, the last format's counts.
static const struct {
    const char *name, *patterns;
} formats[FORMAT_COUNT] = {
    [FORMAT_TEXT] = {"text", "*.txt"},
    [FORMAT_JSON] = {"json", "*.json"},
    [FORMAT_CSV] = {"csv", "*.csv"},
    [FORMAT_HTML] = {"html", "*.@(html|htm)"},
    [FORMAT_SVG] = {"svg", "*.svg"},
    [FORMAT_DOT] = {"dot", "*.@(dot|gv)"},
    [FORMAT_FOLDED] = {"folded", "*.@(folded|collapsed)"},
    [FORMAT_CALLGRIND] = {"callgrind", "@(*.callgrind|callgrind.out|callgrind.out.!(txt|json|csv|html|svg))"},
    [FORMAT_PPROF] = {"pprof", "*.@(pprof|pb)?(.gz)"},
    [FORMAT_SPEEDSCOPE] = {"speedscope", "?(*.)speedscope?(.json)"},
    [FORMAT_PERFETTO] = {"perfetto", "@(?(*.)perfetto?(.json)|?(*.)trace.json)"},
};

static bool is_named_like(const char *path, const char *patterns)
{
    return path && fnmatch(patterns, lbasename(path), FNM_EXTMATCH | FNM_CASEFOLD) == 0;
}

const char *format_promised_by(const char *path)
{
    const char *name = NULL;
    for (int format = 0; format < FORMAT_COUNT; format++)
        if (is_named_like(path, formats[format].patterns))
            name = formats[format].name;
    return name;
}

static bool is_among(const char *word, const char *words)
{
    AUTO_FREE char *wanted = concat(" ", word, " ", NULL);
    AUTO_FREE char *all = concat(" ", words, " ", NULL);
    return strstr(all, wanted);
}

static const char *offered_formats(const struct arguments *arguments)
{
    ARRAY_EACH (spec, arguments->specs)
        if (strcmp(spec->name, "format") == 0 && spec->choices)
            return spec->choices;
    return NULL;
}

static bool choose_format(const struct arguments *arguments, struct destination *out, struct error *err)
{
    const char *offered = offered_formats(arguments);
    const char *given = offered ? option_value(arguments, "format") : NULL;
    offered = offered ? offered : formats[FORMAT_TEXT].name;
    AUTO_FREE char *usual = xstrndup(offered, strcspn(offered, " "));
    const char *name = given ?: format_promised_by(out->path) ?: usual;

    if (!given && (!is_among(name, offered) || is_named_like(out->path, "*.@(png|jpg|jpeg|pdf|xlsx)")))
        return error_usage(err, "%s: hprof %s writes no such kind of file\nIts formats are: %s", out->path,
                           arguments->command->name, offered);
    for (int format = 0; format < FORMAT_COUNT; format++)
        if (strcmp(name, formats[format].name) == 0 && is_among(name, offered)) {
            out->format = format;
            return true;
        }
    return error_usage(err, "there is no format \"%s\"; choose one of: %s", name, offered);
}

bool destination_choose(const struct arguments *arguments, struct destination *out, struct error *err)
{
    const char *path = option_value(arguments, "output");
    *out = (struct destination){.path = path && strcmp(path, "-") != 0 ? path : NULL};
    if (!choose_format(arguments, out, err))
        return false;
    if (out->format == FORMAT_PPROF && !out->path && isatty(STDOUT_FILENO))
        return error_usage(err, "pprof's format is binary, and would garble the terminal\n"
                                "Name a file: -o profile.pprof");
    return !out->path || operands_check_output(out->path, NULL, NULL, 0, err);
}

void destination_warn(const struct destination *destination, const struct profile *profile)
{
    if (destination->path || destination->format != FORMAT_TEXT)
        ARRAY_EACH (warning, profile->warnings)
            text_warn("warning: %s", *warning);
}

FILE *destination_open(struct destination *destination, FILE *usual)
{
    return destination->path ? output_file_open(&destination->file) : usual;
}

bool destination_close(struct destination *destination, struct error *err)
{
    return !destination->path || output_file_save(&destination->file, destination->path, err);
}
