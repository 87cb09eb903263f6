// inputs.h: the program and the profile files that a gprof command line names.
#pragma once
#include "analyzer/gprof/options.h"
#include "analyzer/symbols/module.h"

struct gprof_inputs {
    ARRAY(struct gmon_file *) files; // One for each of the options' profiles.
    bool has_stacks;                 // All are from hprof's runtime.
    struct module *program;          // May be NULL if `has_stacks`, and then `program_error` says why.
    struct error program_error;
};

// `inputs` starts zeroed, and must be freed after a failure too.
MUST_CHECK bool gprof_inputs_read(const struct gprof_options *options, struct gprof_inputs *inputs,
                                  struct error *err);
void gprof_inputs_free(struct gprof_inputs *inputs);

// Whether the files' classic records can be read against the program. Warns where that is doubtful.
MUST_CHECK bool gprof_check_program(const struct gprof_inputs *inputs, const struct gprof_options *options,
                                    struct error *err);
void gprof_warn_of_damage(const struct gprof_inputs *inputs, const struct gprof_options *options);
