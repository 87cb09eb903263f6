// builder.h: a profile while it is being filled, with the state of the readers that turn addresses into
// functions. Private to this folder; reader.h has all that another reader needs.
#pragma once
#include "analyzer/profile/activity.h"
#include "analyzer/profile/reader.h"
#include "analyzer/symbols/code.h"
#include "analyzer/util/pair_map.h"

// A run of the builder's frames, outermost first, or of its jumps.
struct span {
    uint32_t first, count;
};

// What an address is. The first frame holds the machine code; the others were inlined into it.
struct place {
    const struct symbol *symbol; // Or NULL.
    struct span frames;
    uint32_t module;
    uint32_t plain_callee; // A function that a call from here is known to reach without jumps, plus 1; or 0.
    enum name_role role;   // Of the symbol.
    enum name_layer layer; // Of the symbol.
    bool is_part;          // In a piece that the compiler split off its function.
    bool is_hook;          // In a counting hook, or in the stub that leads to one.
    bool is_passed_on;     // As the innermost of its source_frames.
};

// A module's code, beside its entry in the profile.
struct image {
    struct module *code; // NULL while a missing or rebuilt module has no recording.
    struct pair_map place_of_address, function_of_source, tail_call_at, symbols_seen;
    bool is_used, is_kernels;
    bool is_generated; // It never was a file, and its names are in the profile.
};

// The calls from one site to the symbols of one function.
struct layered_calls {
    uint64_t by_layer[LAYER_COUNT], counted;
};

// A function that ran, or may have run, under a call whose path to it the code does not show.
struct blind_call {
    uint32_t site; // A number for the call.
    uint32_t function, module;
    uint64_t start; // Of its symbol, or 0.
};

struct simulated_call {
    struct frame caller;
    uint32_t callee;
    uint64_t calls;
};

struct lifetime {
    uint64_t start_ns, end_ns;
};

// The runs of one rank, or of the processes outside MPI.
struct run_series {
    uint32_t runs, program;
};

struct run_tally {
    ARRAY(struct run_series) series;
    struct pair_map series_of_rank, run_of_part;
    size_t expected;         // How many runs the batches are laid out for.
    uint32_t current, batch; // Those of the process being read.
    bool file_is_forked, programs_differ;
};

struct tallied_block {
    struct profile_block block;
    struct profile_line line; // Without its executions.
    uint32_t line_copy;       // Tells apart the copies of that line, as inlining makes them.
    bool has_instructions;    // Some blocks only count the way from one to another.
};

struct block_tally {
    ARRAY(struct tallied_block) all;
    struct pair_map by_address, copies, inlinings;
};

struct builder {
    struct profile *profile;
    const struct profile_request *request;
    ARRAY(struct image) images; // As the profile's modules.
    ARRAY(uint32_t) module_of_build, recordings;
    uint32_t named_program; // The module that the user gave, or PROFILE_NONE.
    ARRAY(struct frame) frames;
    ARRAY(struct place) places;
    ARRAY(struct code_branch) jumps;
    ARRAY(struct span) tail_calls, jump_spans;
    ARRAY(struct blind_call) blind_calls;
    struct pair_map blind_sites;
    ARRAY(struct lifetime) lifetimes;
    ARRAY(struct layered_calls) layered_calls;
    struct pair_map layered_calls_by_site;
    struct pair_map processes_read;
    struct pair_map positions, function_by_name, node_by_frame, arc_by_site, build_by_id, jumps_by_symbol;
    struct pair_map slice_by_place, region_by_name, notes_seen, refusals_seen;
    ARRAY(struct function_role) roles; // As the profile's functions; see builder_role.
    struct pair_map pauses_by_function, spin_loops, lock_by_address;
    uint32_t unknown, unsampled, before_start, not_profiled, queued; // Functions, made on first use.
    struct place unknown_place;

    // The process being read: the profile's module for each of its own, and which threads are wanted.
    const struct gmon_process *process;
    uint32_t *modules;
    bool *wanted_threads;
    uint32_t *threads; // The profile's thread for each wanted one.
    uint32_t *metrics; // For each of its events; PROFILE_NONE for one that has no column.

    ARRAY(struct simulated_call) simulated_calls; // Held back until it is known whether a real run has calls.
    struct grind_names *grind_names;

    struct run_tally runs;
    struct block_tally blocks;
    struct rank_tally *rank; // NULL unless a rank is being read.

    // What the closing advice is drawn from.
    double clock_ns[GMON_CLOCK_TIMER + 1], incomplete_ns;
    uint64_t lost_calls, lost_samples, forks, forked;
    uint32_t process_flags;
    bool told_of_rebuild;
};

// Frees the builder, but not its profile.
void builder_free(struct builder *builder);

struct function_role builder_role(struct builder *builder, uint32_t function);
uint32_t builder_unknown(struct builder *builder);
uint32_t builder_unsampled(struct builder *builder);
uint32_t builder_before_start(struct builder *builder);
uint32_t builder_not_profiled(struct builder *builder);
uint32_t builder_queued(struct builder *builder);
