// list.c: `hprof list` names the events, and tries each one.
#include "analyzer/cli/commands.h"
#include "analyzer/cli/formats.h"
#include "analyzer/stat/catalogue.h"

static const struct option_spec own_options[] = {
    {0, "format", "NAME", "text (the default) or json", .choices = "text json"}, {0}};

static bool list(const struct arguments *arguments, struct error *err)
{
    struct destination destination;
    if (!destination_choose(arguments, &destination, err))
        return false;
    struct catalogue catalogue = {0};
    for (char **word = arguments->operands; *word; word++)
        if (!catalogue_add(&catalogue, *word)) {
            free(catalogue.rows.items);
            return error_usage(err, "no event matches \"%s\"; hprof list alone shows them all", *word);
        }
    if (!arguments->operand_count)
        catalogue_add(&catalogue, "");
    FILE *out = destination_open(&destination, stdout);
    (destination.format == FORMAT_JSON ? catalogue_print_json : catalogue_print_text)(&catalogue, out);
    free(catalogue.rows.items);
    return destination_close(&destination, err);
}

const struct command list_command = {
    .name = "list",
    .usage = "[OPTION]... [hw|cache|sw|EVENT|WORD]...",
    .summary = "list the events, and whether each works here",
    .details = "An operand selects a kind of event, tries one event, or selects names that contain it.",
    .example = "hprof list sw cycles:k r01c2",
    .options = {own_options, output_options},
    .operands = VALUE_TEXT,
    .choices = "hw cache sw",
    .run = list,
};
