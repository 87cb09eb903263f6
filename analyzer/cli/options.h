// options.h: how a command describes itself. The parser, --help and the shell completions all read this.
#pragma once
#include "analyzer/util/memory.h"
#include "base/error.h"
#include "base/run_options.h"

// What a shell offers for a value or an operand.
enum value_kind { VALUE_TEXT, VALUE_FILE, VALUE_FOLDER, VALUE_PROCESS, VALUE_COMMAND };

// A list of options ends with a zeroed one.
struct option_spec {
    char letter;          // 0 if it has none.
    const char *name;     // Without the dashes.
    const char *argument; // As --help shows it; NULL for a flag.
    const char *help;
    enum value_kind kind;
    const char *choices;  // Words to offer, with spaces between. The command checks the value itself.
    const char *variable; // Set for run options only.
};

struct arguments;

struct command {
    const char *name, *alias;
    const char *usage;   // What follows "hprof NAME". A newline starts another form.
    const char *summary; // For the list of commands: lower case, no full stop, up to 66 columns.
    const char *details; // Whole sentences that follow the options in --help, or NULL.
    const char *example; // One or more command lines.
    // Its own options, then lists that it shares. Where a name comes twice, the first counts.
    const struct option_spec *options[6];
    bool takes_run_options; // Those of base/run_options.h, after the others.
    // With VALUE_COMMAND the options end at the first operand. With VALUE_TEXT, `choices` are offered.
    enum value_kind operands;
    const char *choices;
    int least_failure_status; // For a command whose lower statuses are its program's.
    bool (*run)(const struct arguments *arguments, struct error *err);
};

typedef ARRAY(struct option_spec) option_list;

struct given_option {
    const struct option_spec *spec;
    const char *value; // "" for a flag, and never otherwise.
};

struct arguments {
    const struct command *command;
    option_list specs;
    ARRAY(struct given_option) given; // In the order typed.
    char **operands;                  // Ends with NULL.
    size_t operand_count;
    size_t before_dashes; // How many operands stand before "--"; all of them if there is none.
};

// -o FILE, for a command that prints a report.
extern const struct option_spec output_options[];

// Every option of a command, --help last. The caller frees the items.
option_list options_of(const struct command *command);
// argv[0] is not an argument. Stops at --help. Call options_free whatever the result.
MUST_CHECK bool options_parse(const struct command *command, int argc, char **argv, struct arguments *out,
                              struct error *err);
void options_free(struct arguments *arguments);

// The last value given, "" for a flag, or NULL. The command must have an option of that name.
const char *option_value(const struct arguments *arguments, const char *name);
// For an option that may be repeated: value number `index`, or NULL after the last.
const char *option_value_at(const struct arguments *arguments, const char *name, size_t index);
// Both leave *out alone if the option was not given.
MUST_CHECK bool option_integer(const struct arguments *arguments, const char *name, long long low,
                               long long high, long long *out, struct error *err);
MUST_CHECK bool option_real(const struct arguments *arguments, const char *name, double low, double high,
                            double *out, struct error *err);
// Puts the run options given into the environment, then checks and reads all their variables.
MUST_CHECK bool options_export_run(const struct arguments *arguments, struct run_settings *out,
                                   struct error *err);

enum { STATUS_CHECK_FAILED = 3, STATUS_TOO_NOISY = 4 };

// `return command_exit(STATUS, err);` ends hprof with that status, which may be 0, and no message.
MUST_CHECK bool command_exit(int status, struct error *err);
