// The sequences that are inserted into x86-64 code, in AT&T syntax.
#include "analyzer/instrument/cpu.h"
#include "analyzer/util/text.h"
#include "compiler_rt/block_table.h"

#define HOOKS "__hprof_block_hooks"
#define LOOP_LABEL ".Lhprof.loop"
#define SKIP_LABEL ".Lhprof.skip"

enum { CARRY_FLAG = 1, RED_ZONE = 128, STACK_POINTER = 4 };

bool cpu_decode(const uint8_t *bytes, size_t size, struct operation *out)
{
    return operation_decode_x86_64(bytes, size, out);
}

bool cpu_is_jump_or_call(const char *text)
{
    return *text == 'j' || starts_with(text, "call") || starts_with(text, "xbegin");
}

bool cpu_begins_linker_sequence(const char *text)
{
    const char *suffix = strchr(text, '@');
    return suffix && (strncasecmp(suffix, "@tlsgd", 6) == 0 || strncasecmp(suffix, "@tlsld", 6) == 0 ||
                      strncasecmp(suffix, "@tlscall", 8) == 0);
}

// Two prefixes without effect leave room for runtime/sources/blocks/x86_64/cpu.c to address the counter
// through GS instead. One instruction does the whole addition, so a signal handler cannot lose a count.
static void put_addition(FILE *out, uint32_t counter, const char *instruction)
{
    fprintf(out, INCREMENT_LABEL "%u: cs; cs %s " COUNTER_LABEL "%u(%%rip)\n", counter, instruction, counter);
}

// lea keeps the flags.
static void put_stack_growth(FILE *out, int bytes, struct frame_rule frame)
{
    fprintf(out, "\tleaq %d(%%rsp), %%rsp\n", -bytes);
    if (frame.is_from_stack_pointer)
        fprintf(out, "\t.cfi_adjust_cfa_offset %d\n", bytes);
}

static void put_save(FILE *out, const char *reg, struct frame_rule frame)
{
    put_stack_growth(out, RED_ZONE + 8, frame);
    fprintf(out, "\tmovq %s, (%%rsp)\n", reg);
}

static void put_restore(FILE *out, const char *reg, struct frame_rule frame)
{
    fprintf(out, "\tmovq (%%rsp), %s\n", reg);
    put_stack_growth(out, -(RED_ZONE + 8), frame);
}

// lahf saves all flags but overflow, which 1 + 127 brings back. pushf and popf take several times as long.
static void put_guarded_addition(FILE *out, uint32_t counter, const char *instruction, bool keeps_flags,
                                 struct frame_rule frame)
{
    if (keeps_flags) {
        put_save(out, "%rax", frame);
        fputs("\tlahf; seto %al\n", out);
    }
    put_addition(out, counter, instruction);
    if (keeps_flags) {
        fputs("\taddb $127, %al; sahf\n", out);
        put_restore(out, "%rax", frame);
    }
}

bool cpu_increment_spares(uint32_t live_flags)
{
    return !(live_flags & ~CARRY_FLAG);
}

void cpu_put_increment(FILE *out, uint32_t counter, uint32_t live_flags, struct frame_rule frame)
{
    put_guarded_addition(out, counter, "incq", !cpu_increment_spares(live_flags), frame);
}

void cpu_put_repeats(FILE *out, uint32_t counter, uint32_t live_flags, struct frame_rule frame)
{
    put_guarded_addition(out, counter, "addq %rcx,", live_flags, frame);
}

// Those that the unwind tables never describe, by their numbers in an instruction.
static const char *const scratch_registers[] = {
    [0] = "%rax", [1] = "%rcx", [2] = "%rdx", [8] = "%r8", [9] = "%r9", [11] = "%r11"};

int cpu_loop_register(uint32_t registers)
{
    int reg = ARRAY_SIZE(scratch_registers) - 1;
    while (reg >= 0 && (!scratch_registers[reg] || registers >> reg & 1))
        reg--;
    return registers >> STACK_POINTER & 1 ? -1 : reg;
}

void cpu_put_loop_start(FILE *out, uint32_t counter, int reg, struct frame_rule frame)
{
    const char *name = scratch_registers[reg];
    put_save(out, name, frame);
    fprintf(out, "\tmovq $0, %s\n\t.p2align 4\n" LOOP_LABEL "%u: leaq 1(%s), %s\n", name, counter, name,
            name);
}

static int mnemonic_length(const struct source_line *line)
{
    size_t indent = strspn(line->text, " \t");
    return (int)(indent + strcspn(line->text + indent, " \t"));
}

void cpu_put_loop_end(FILE *out, uint32_t counter, int reg, const struct source_line *branch)
{
    AUTO_FREE char *addition = xasprintf("addq %s,", scratch_registers[reg]);
    fprintf(out, "%.*s " LOOP_LABEL "%u\n", mnemonic_length(branch), branch->text, counter);
    put_addition(out, counter, addition);
    put_restore(out, scratch_registers[reg], branch->frame);
}

// The runtime reads the target from the instruction, so a jump must have the long form.
void cpu_put_direct_call(FILE *out, uint32_t counter, const struct source_line *line,
                         enum operation_flow flow)
{
    AUTO_FREE char *target = source_operands(line);
    if (flow == FLOW_BRANCH) {
        fprintf(out, "%.*s " INCREMENT_LABEL "%u\n\tjmp " CALL_LABEL "%u\n", mnemonic_length(line),
                line->text, counter, counter);
        put_addition(out, counter, "incq");
    }
    if (flow == FLOW_CALL)
        fprintf(out, "%s\n", line->text);
    else
        fprintf(out, "\t{disp32} jmp %s\n", target);
    fprintf(out, CALL_LABEL "%u:\n", counter);
}

// A tail call has taken down the frame. `notrack`, or an index into labels, marks a switch statement.
bool cpu_may_be_tail_call(const struct source_line *line)
{
    bool has_frame = line->frame.offset &&
                     (!line->frame.is_from_stack_pointer || line->frame.offset != CPU_FRAME_AT_ENTRY);
    return !has_frame && !strstr(line->text, "%rsp") && !strstr(line->text, "notrack") &&
           !strstr(line->text, "*.L");
}

// A call destroys the red zone anyway. A jump may turn out to stay within the function.
void cpu_put_indirect_call(FILE *out, uint32_t label, const struct source_line *line,
                           enum operation_flow flow)
{
    AUTO_FREE char *operand = source_operands(line);
    size_t hook = offsetof(struct block_hooks, indirect_call);
    int spared = flow == FLOW_CALL ? 0 : RED_ZONE;
    fprintf(out, "\tcmpq $0, " HOOKS "+%zu(%%rip); je " SKIP_LABEL "%u\n", hook, label);
    if (spared)
        put_stack_growth(out, spared, line->frame);
    fprintf(out, "\tpushq %s\n", operand + (*operand == '*'));
    if (line->frame.is_from_stack_pointer)
        fputs("\t.cfi_adjust_cfa_offset 8\n", out);
    fprintf(out, "\tcall *" HOOKS "+%zu(%%rip)\n", hook);
    put_stack_growth(out, -(spared + 8), line->frame);
    fprintf(out, SKIP_LABEL "%u:\n", label);
}

// At an entry the flags and the red zone are free, but no register is: see gcc's -fipa-ra. The nop gives
// the check one way out, so that it is not taken for two ways into a loop that follows.
void cpu_put_outside_check(FILE *out, uint32_t label)
{
    fprintf(out,
            "\tmovq %%rax, -8(%%rsp); movq (%%rsp), %%rax\n"
            "\tsubq " HOOKS "+%zu(%%rip), %%rax; cmpq " HOOKS "+%zu(%%rip), %%rax\n"
            "\tmovq -8(%%rsp), %%rax; jae " SKIP_LABEL "%u\n"
            "\tcall *" HOOKS "+%zu(%%rip)\n" SKIP_LABEL "%u: nop\n",
            offsetof(struct block_hooks, code_end), offsetof(struct block_hooks, outside_size), label,
            offsetof(struct block_hooks, outside_call), label);
}

#define BOUNDS(section) "__start_" section ", __stop_" section ", "
#define MODULE_GROUP HOOKS ",comdat\n"

// Priority 1 is the first constructor and the last destructor, apart from the runtime's own.
static void put_notifier(FILE *out, const char *array, const char *function)
{
    fprintf(out,
            "\t.section .%s.00001,\"awG\",@%s," MODULE_GROUP "\t.p2align 3; .quad %s_if_present\n"
            "\t.section .text." HOOKS ",\"axG\",@progbits," MODULE_GROUP "\t.weak %s\n"
            "\t.type %s_if_present, @function\n"
            "%s_if_present: .cfi_startproc; endbr64\n"
            "\tleaq .Lhprof.module(%%rip), %%rdi; movq %s@GOTPCREL(%%rip), %%rax\n"
            "\ttestq %%rax, %%rax; je 1f; jmp *%%rax\n"
            "1:\tret; .cfi_endproc; .size %s_if_present, . - %s_if_present\n",
            array, array, function, function, function, function, function, function, function);
}

void cpu_put_module(FILE *out)
{
    put_notifier(out, "init_array", "__hprof_add_blocks");
    put_notifier(out, "fini_array", "__hprof_remove_blocks");
    // So that both sections exist even if the linker drops all the instrumented code.
    fputs("\t.section " BLOCK_RECORDS_SECTION ",\"aG\",@progbits," MODULE_GROUP
          "\t.section " BLOCK_COUNTERS_SECTION ",\"awG\",@nobits," MODULE_GROUP,
          out);
    const char *bounds = BOUNDS(BLOCK_RECORDS_SECTION) BOUNDS(BLOCK_COUNTERS_SECTION) HOOKS;
    fprintf(out,
            "\t.section .data.rel.ro." HOOKS ",\"awG\",@progbits," MODULE_GROUP "\t.hidden %s\n"
            "\t.p2align 3\n.Lhprof.module: .quad %d, %s\n"
            "\t.section .bss." HOOKS ",\"awG\",@nobits," MODULE_GROUP "\t.weak " HOOKS "\n"
            "\t.p2align 6\n" HOOKS ": .zero %zu; .p2align 6\n",
            bounds, BLOCK_TABLE_VERSION, bounds, sizeof(struct block_hooks));
}
