// formats.h: the one table of output formats, and how --format and -o choose among them for any command.
#pragma once
#include "analyzer/cli/options.h"
#include "analyzer/profile/profile.h"
#include "analyzer/util/output_file.h"

enum format {
    FORMAT_TEXT,
    FORMAT_JSON,
    FORMAT_CSV,
    FORMAT_HTML,
    FORMAT_SVG,
    FORMAT_DOT,
    FORMAT_FOLDED,
    FORMAT_CALLGRIND,
    FORMAT_PPROF,
    FORMAT_SPEEDSCOPE,
    FORMAT_PERFETTO,
    FORMAT_COUNT
};

// The name of the format that a file's name stands for, or NULL. Accepts NULL.
const char *format_promised_by(const char *path);

struct destination {
    enum format format;
    const char *path; // NULL for the command's usual stream.
    struct output_file file;
};

// The command has output_options, and an option "format" whose `choices` are the formats that it writes, the
// default first. --format decides, or else the file's name. Refuses to overwrite a program or a profile.
MUST_CHECK bool destination_choose(const struct arguments *arguments, struct destination *out,
                                   struct error *err);
// Puts the profile's warnings on standard error, unless a text report is about to show them.
void destination_warn(const struct destination *destination, const struct profile *profile);
// The stream to write to: `usual` without -o. The struct must not move until it is closed.
FILE *destination_open(struct destination *destination, FILE *usual);
// Replaces the file in one step.
MUST_CHECK bool destination_close(struct destination *destination, struct error *err);
