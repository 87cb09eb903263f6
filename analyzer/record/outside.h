// outside.h: runs a static program, into which no runtime can be loaded, beside a process that samples it
// from outside. That process saves where the runtime would have, so the rest of a recording knows no
// difference.
#pragma once
#include "base/run_options.h"
#include "gmon/file.h"

#include <sys/types.h>

struct supervisor;

struct outside_sampler {
    // Writes a byte to `ready` once it is sampling, and returns when the process has ended. The file holds
    // only the static programs that ran; it is NULL if none did, or after a warning.
    struct gmon_file *(*sample)(const struct run_settings *settings, pid_t pid, int ready);
    const struct run_settings *settings;
};

// The sampling process of one run; `pid` is 0 if there is none.
struct outside {
    pid_t pid;
    int gate;
};

enum program_loader { LOADER_USUAL, LOADER_NONE, LOADER_MUSL };

// The dynamic loader that a program names; the usual one for any other file. Quick.
enum program_loader outside_loader_of(const char *path);
// Whether the program has to be sampled from outside, and the kernel permits that.
bool outside_suits(const char *program);

// Starts the sampling process, if the supervisor has a sampler and the command suits it.
struct outside outside_begin(const struct supervisor *supervisor, const char *command);
// For the child, just before exec: returns once it is being sampled, or cannot be.
void outside_pass_gate(int gate);
// After the child's end: waits until the profile is saved.
void outside_end(struct outside outside);
