// attach.h: samples running processes from outside, through perf's ring buffers. They are never stopped or
// signalled, and nothing is loaded into them.
#pragma once
#include "analyzer/watch/watch.h"
#include "base/event.h"
#include "base/run_options.h"
#include "gmon/file.h"

enum { ATTACH_LARGEST_STACK_KIB = 63 }; // A record of the kernel's holds less than 64 KiB.

struct attach_request {
    struct run_settings settings; // Only the frequency, events, period, wall, timeline and stack memory.
    size_t stack_bytes;           // How much of the stack each sample copies; 0 to suit the buffers.
    bool only_static;             // Leave out the programs that have the runtime loaded into them.
};

struct attachment;

// Starts sampling the open watch's target. Both arguments are borrowed until attach_close.
MUST_CHECK bool attach_open(const struct attach_request *request, struct watch *watch,
                            struct attachment **out, struct error *err);
// Waits as watch_wait does, also for `input` unless that is -1, and takes in the samples that have come.
bool attach_wait(struct attachment *attachment, int input, uint64_t until_ns);
// Takes the last samples.
void attach_stop(struct attachment *attachment);
// All that was sampled so far, for gmon_file_free; NULL if no process has been seen. With `locate`, it names
// its functions and lines.
struct gmon_file *attach_snapshot(struct attachment *attachment, bool locate);
MUST_CHECK bool attach_save(struct attachment *attachment, const char *path, bool locate, struct error *err);
void attach_close(struct attachment *attachment);

// The `sample` of an outside_sampler, for a static program that hprof starts.
struct gmon_file *attach_sample_launched(const struct run_settings *settings, pid_t pid, int ready);
