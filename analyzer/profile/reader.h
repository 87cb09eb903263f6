// reader.h: how a format of input fills a profile. A reader speaks in source terms: it names functions, joins
// them into stacks, charges metrics to those, and counts calls. Every command then works on the result.
#pragma once
#include "analyzer/profile/profile.h"
#include "gmon/files.h"

struct builder;

// One format. load.c lists them.
struct reader {
    bool (*recognises)(struct file_bytes bytes);
    // The bytes are untrusted, and borrowed for this call. Errors start with the path.
    bool (*add)(struct builder *builder, struct file_bytes bytes, const char *path, struct error *err);
};

// A function, and the line in it.
struct frame {
    uint32_t function;
    const char *file; // From builder_text.
    uint32_t line;
    uint64_t address; // As a node's.
};

// The request must outlive the builder.
struct builder *builder_create(const struct profile_request *request);
// Frees the builder. The caller owns the profile.
struct profile *builder_finish(struct builder *builder);

// The profile's own printable copy of the text. NULL gives NULL.
const char *builder_text(struct builder *builder, const char *text);
// Adds a warning, unless the profile has the same one.
PRINTF_LIKE(2, 3) void builder_warn(struct builder *builder, const char *format, ...);

// What is charged and counted from now on belongs to a new run, of this one process.
void builder_run(struct builder *builder, struct profile_process process);
// Says that the current process recorded this metric, and `whole` of it in all. Returns its index; or
// PROFILE_NONE if that recording gives way to one from a better source or, for METRIC_MAX, to a greater one.
uint32_t builder_metric(struct builder *builder, struct metric metric, double whole);

// Both always add a new one. The function's strings come from builder_text.
uint32_t builder_module(struct builder *builder, struct profile_module module);
uint32_t builder_function(struct builder *builder, struct profile_function function);
// The node for this frame under `parent`, which is 0 for the outermost frame of a stack.
uint32_t builder_node(struct builder *builder, uint32_t parent, struct frame frame);
// The cost's batches are filled in.
void builder_charge(struct builder *builder, uint32_t node, uint32_t metric, struct cost cost);
// `caller.function` may be PROFILE_NONE.
void builder_count(struct builder *builder, struct frame caller, uint32_t callee, uint64_t calls);
