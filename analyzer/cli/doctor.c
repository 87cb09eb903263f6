// doctor.c: hprof doctor [PROGRAM]
#include "analyzer/report/doctor.h"
#include "analyzer/cli/commands.h"
#include "analyzer/cli/formats.h"

static const struct option_spec own_options[] = {
    {0, "format", "NAME", "text (the default), json or csv", .choices = "text json csv"}, {0}};

static bool run(const struct arguments *arguments, struct error *err)
{
    __attribute__((cleanup(diagnosis_free))) struct diagnosis diagnosis = {0};
    struct destination destination;
    if (!destination_choose(arguments, &destination, err))
        return false;
    if (arguments->operand_count > 1)
        return error_usage(err, "doctor takes one program, without its arguments: hprof doctor ./prog");
    doctor_examine_machine(&diagnosis);
    if (arguments->operand_count && !doctor_examine_program(&diagnosis, arguments->operands[0], err))
        return false;
    FILE *out = destination_open(&destination, stdout);
    if (destination.format == FORMAT_JSON)
        report_doctor_json(&diagnosis, out);
    else if (destination.format == FORMAT_CSV)
        report_doctor_csv(&diagnosis, out);
    else
        report_doctor_text(&diagnosis, out);
    return destination_close(&destination, err);
}

const struct command doctor_command = {
    .name = "doctor",
    .usage = "[OPTION]... [PROGRAM]",
    .summary = "say what this machine allows, and how a program was built",
    .details = "Each finding that could be better comes with what to type. The program is not run.",
    .example = "hprof doctor ./prog",
    .options = {own_options, output_options},
    .operands = VALUE_FILE,
    .run = run,
};
