// module.h: one executable or library: what it is, and which source functions and lines its addresses are.
// Addresses are link-time addresses, without the Thumb bit. Whatever a module returns belongs to it and
// lasts until module_free. Everything costly is read on first use, so a module is never const.
#pragma once
#include "analyzer/symbols/names.h"
#include "base/error.h"

#include <stddef.h>
#include <stdint.h>

struct module;
struct gmon_module;
struct gmon_process;

enum module_cpu { MODULE_CPU_OTHER, MODULE_CPU_X86_64, MODULE_CPU_I386, MODULE_CPU_AARCH64, MODULE_CPU_ARM };

struct module_info {
    const char *path;
    enum module_cpu cpu;
    unsigned pointer_size;
    bool big_endian;
    bool is_elf;
    char symbol_prefix;            // What the target puts before C names ('_' on 32-bit Windows), or 0.
    uint64_t text_start, text_end; // The section .text; both 0 if there is none.
    uint64_t code_start, code_end; // The span of all sections with code.
    const uint8_t *build_id;
    size_t build_id_size;   // 0 if there is none.
    bool is_recorded;       // Made from a profile, not from a file: it has no code and few facts.
    bool is_program;        // Not a library or an object file.
    bool is_object;         // Not linked yet.
    bool is_system;         // Part of the system or the toolchain, not the user's work.
    bool is_stripped;       // No full symbol table, here or in a separate debug file.
    bool has_debug_info;    // Here or in a separate debug file.
    bool is_static, is_pie; // Of a program.
    bool has_runtime;       // hprof's runtime is linked in.
    bool uses_asan;
    bool calls_mcount;     // Some code was compiled with -pg.
    bool calls_cyg_hooks;  // Some code was compiled with -finstrument-functions.
    bool has_blocks;       // Some code was compiled by `hprof instrument`.
    bool starts_profiling; // Linked with -pg, or calls monstartup itself.
};

// How the user's code was compiled. Fields are NULL where the module does not say.
struct module_build {
    const char *compiler;     // "gcc 12.2.0", "clang 14.0.6", "gfortran 12.2.0"
    const char *optimization; // "-O0", "-O2"; the level of most of the code.
    const char *flags;        // All recorded flags of that code.
    const char *producer;     // What those three were read from.
};

// A stretch of machine code with a name.
struct symbol {
    uint64_t start, size;
    const char *name; // As the linker knows it, clone suffix included; the best of its aliases.
    const char *file; // The source file that the symbol table gives for a local symbol, or NULL.
    bool is_global;
    bool is_plt; // A stub that jumps to another module; named "strlen@plt".
};

// A function as the programmer wrote it. Its clones, variants, thunks, parts and inlined copies all give
// the same pointer; overloads, template instances and static namesakes do not.
struct source_function {
    uint32_t index;        // Dense, from 0, in order of first use within the module.
    const char *symbol;    // The linkage name without a clone suffix; the source name if there is none.
    const char *name;      // Short: "Grid::step". Not unique.
    const char *signature; // NULL, or the name with its template arguments, where `symbol` lacks them.
    const char *file;      // Where it is defined, as a full path if possible; NULL if unknown.
    uint32_t line;         // 0 if unknown.
    bool is_system;        // From a system library or header, or start-up code, or a PLT stub.
};

struct source_frame {
    const struct source_function *function;
    const char *file; // The place within `function`; NULL if unknown.
    uint32_t line;
    bool is_passed_on; // In a variant of `function` that was inlined into another, such as a thunk.
};

enum { MODULE_MAX_FRAMES = 128 };

// Errors name the path, the cause and the remedy.
MUST_CHECK bool module_open(const char *path, struct module **out, struct error *err);
// The vDSO of this process, or NULL. Ask module_matches whether it is the one that a profile saw.
struct module *module_open_vdso(void);
// A module that knows only what profiles recorded about it, for when the file is gone or is another build.
// Add every process that has the module, under its number there, before the first look-up.
struct module *module_from_recording(const struct gmon_module *recorded);
void module_add_recording(struct module *module, const struct gmon_process *process, uint32_t number);
void module_free(struct module *module); // Accepts NULL.

const struct module_info *module_info(const struct module *module);
struct module_build module_build(struct module *module); // Reads debug information.
// NULL, or why the debug information that the module has or names cannot all be read, and the remedy.
const char *module_debug_problem(struct module *module);

enum module_match { MODULE_SAME_BUILD, MODULE_OTHER_BUILD, MODULE_UNKNOWN_BUILD };
// Compares build ids, or the CRC that stands in for one. Unknown if the profile has neither.
enum module_match module_matches(struct module *module, const struct gmon_module *recorded);
// Gives a profile's module the id by which module_matches knows this build. The caller frees `build_id`.
void module_identify(struct module *module, struct gmon_module *recorded);

// Sorted by address; they never overlap.
const struct symbol *module_symbols(struct module *module, size_t *count);
const struct symbol *module_symbol_at(struct module *module, uint64_t address);    // NULL between symbols.
const struct symbol *module_symbol_named(struct module *module, const char *name); // Any alias; or NULL.

// Where a symbol stands among those of its function; LAYER_NONE if no other passes calls on to it.
enum name_layer module_symbol_layer(struct module *module, const struct symbol *symbol);
// Of a call from one symbol of a function to another: whether it only passes on the call that the first got,
// as a deleting destructor or a thunk does. If not, it is recursion.
bool module_passes_call_on(struct module *module, uint64_t return_address, const struct symbol *callee);
// Calls `visit` with the name of each other function that the compiler or the linker folded into this
// symbol's, because their code was the same. A name may come twice.
void module_each_folded(struct module *module, const struct symbol *symbol,
                        void (*visit)(void *context, const char *name, bool is_system), void *context);

// What is at an address: the innermost inlined function first, and last the one that holds the machine
// code. Returns 0 if nothing names the address. Look a return address up one byte earlier.
size_t module_frames(struct module *module, uint64_t address, struct source_frame frames[MODULE_MAX_FRAMES]);
// The last of those frames' functions, or NULL.
const struct source_function *module_function_at(struct module *module, uint64_t address);
// For code without a name: the start of its function by the unwind tables, or else the address itself.
uint64_t module_unnamed_start(struct module *module, uint64_t address);
// Whether the debug information shows an inlined copy anywhere in the module. -pg counts no calls to those.
bool module_function_was_inlined(struct module *module, const struct source_function *function);
// The names of all such functions that are the user's, one on each line. The caller frees it.
char *module_inlined_names(struct module *module);

// The variable at an address, and the address's offset in it; or NULL. Reads the whole symbol table. The
// caller frees the name.
char *module_variable_at(struct module *module, uint64_t address, uint64_t *offset);

// The module's code from this address to the end of its section; NULL if there is none.
const uint8_t *module_code_at(struct module *module, uint64_t address, size_t *size);
