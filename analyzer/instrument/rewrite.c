#include "analyzer/instrument/rewrite.h"
#include "analyzer/instrument/cpu.h"
#include "analyzer/util/text.h"
#include "compiler_rt/block_table.h"

#define PLACE_LABEL ".Lhprof.place"
#define NO_COUNTER UINT32_MAX

// Step N owns the counters and labels numbered from LABELS_PER_STEP * N.
enum { FOR_BLOCK, FOR_STEP, FOR_OUTSIDE_CHECK, LABELS_PER_STEP };

// How a step's basic block is counted.
struct plan {
    uint32_t counter;  // NO_COUNTER if it is not.
    bool increments;   // The increment goes before this step.
    int loop_register; // -1 unless the block is a loop that counts in a register.
    bool ends_block;
};

struct record {
    enum block_record_kind kind;
    const char *label;
    uint32_t label_number, counter;
    unsigned instructions, flops;
};

struct writer {
    const struct source *source;
    const struct code *code;
    enum instrument_mode mode;
    FILE *out;
    struct plan *plans;
    ARRAY(struct record) records; // Of the function being written.
    size_t run;                   // The latest BLOCK_RUN among them.
    uint32_t run_position;
};

static uint32_t label_of(const struct writer *writer, const struct step *step, int purpose)
{
    return LABELS_PER_STEP * (uint32_t)(step - writer->code->steps.items) + purpose;
}

static struct plan *plan_of(const struct writer *writer, const struct step *step)
{
    return &writer->plans[step - writer->code->steps.items];
}

static const struct source_line *line_of(const struct writer *writer, const struct step *step)
{
    return &writer->source->lines.items[step->line];
}

static const struct source_name *function_of(const struct writer *writer, const struct step *step)
{
    return &writer->source->names.items[writer->code->functions.items[step->function].name];
}

// An exception that began in the loop would find the stack pointer moved. So would unwind tables that are
// not written with directives, or that change on the way.
static int loop_register_for(const struct writer *writer, const struct step *first, const struct step *last)
{
    const struct step *end = writer->code->steps.items + writer->code->steps.count;
    if (last->operation.flow != FLOW_BRANCH ||
        last->target != (uint32_t)(first - writer->code->steps.items) || last->end_line != last->line + 1 ||
        last + 1 == end || last[1].live_flags || first->operation.kind == OPERATION_LANDING_PAD ||
        !line_of(writer, first)->frame.offset)
        return -1;
    uint32_t registers = 0;
    for (const struct step *step = first; step <= last; step++)
        registers |= step->kind == STEP_INSTRUCTION && step->operation.kind != OPERATION_REPEATED
                         ? step->operation.registers
                         : UINT32_MAX;
    for (const struct source_line *line = line_of(writer, first); line <= line_of(writer, last); line++)
        if (line->may_throw || strstr(line->text, ".cfi_"))
            return -1;
    return cpu_loop_register(registers);
}

// The first place where an increment is cheap, or else the block's start. At an entry no flag is live.
static const struct step *place_increment(const struct step *first, const struct step *last)
{
    for (const struct step *step = first; step <= last; step++)
        if (cpu_increment_spares(step->live_flags))
            return step;
    return first;
}

// An edge has no instructions, so its count serves only to tell the entries and trips of a loop: where its
// branch leads to a loop's head, or is the first after one.
static bool is_idle_edge(const struct writer *writer, const struct step *edge)
{
    const struct step *steps = writer->code->steps.items, *end = steps + writer->code->steps.count;
    if (edge->kind != STEP_EDGE || edge->is_entry)
        return false;
    const struct step *branch = edge - 1, *start = branch;
    while (!start->may_head_loop && start > steps &&
           (start[-1].operation.flow == FLOW_NEXT || start[-1].operation.flow == FLOW_CALL))
        start--;
    return !start->may_head_loop && !(edge + 1 < end && edge[1].may_head_loop) &&
           !(branch->target != NO_STEP && steps[branch->target].may_head_loop);
}

static void plan_block(struct writer *writer, const struct step *first, const struct step *last)
{
    const struct source_name *function = function_of(writer, first);
    bool is_counted = writer->mode == INSTRUMENT_BLOCKS ||
                      (first->is_entry && (function->is_exported || function->is_address_taken));
    struct plan plan = {is_counted ? label_of(writer, first, FOR_BLOCK) : NO_COUNTER,
                        .loop_register = is_counted ? loop_register_for(writer, first, last) : -1};
    for (const struct step *step = first; step <= last; step++)
        *plan_of(writer, step) = plan;
    plan_of(writer, last)->ends_block = true;
    if (is_counted && plan.loop_register < 0)
        plan_of(writer, place_increment(first, last))->increments = true;
}

static void add_record(struct writer *writer, enum block_record_kind kind, const char *label, uint32_t number,
                       uint32_t counter)
{
    ARRAY_PUSH(writer->records, (struct record){kind, label, number, .counter = counter});
}

// Each counter has exactly one instruction that adds to it.
static void add_counter(struct writer *writer, uint32_t counter)
{
    add_record(writer, BLOCK_INCREMENT, INCREMENT_LABEL, counter, counter);
}

static void add_place_record(struct writer *writer, const struct step *step, enum block_record_kind kind,
                             uint32_t counter)
{
    add_record(writer, kind, PLACE_LABEL, label_of(writer, step, FOR_BLOCK), counter);
}

// Padding belongs to the line before it, since it may be empty in the new layout.
static void add_to_run(struct writer *writer, const struct step *step)
{
    uint32_t position = line_of(writer, step)->position;
    if (step->starts_block || !writer->records.count ||
        (position != writer->run_position && step->kind != STEP_PADDING) ||
        writer->records.items[writer->run].instructions + step->instructions > UINT16_MAX) {
        writer->run = writer->records.count;
        writer->run_position = position;
        add_place_record(writer, step, BLOCK_RUN, plan_of(writer, step)->counter);
    }
    writer->records.items[writer->run].instructions += step->instructions;
    writer->records.items[writer->run].flops += step->operation.flops;
}

static void describe_step(struct writer *writer, const struct step *step)
{
    size_t before = writer->records.count;
    uint32_t counter = plan_of(writer, step)->counter;
    if (step->is_entry)
        add_place_record(writer, step, BLOCK_ENTRY, counter);
    if (step->operation.uses_spare_segment)
        add_place_record(writer, step, BLOCK_USES_SEGMENT, NO_COUNTER);
    if (writer->mode == INSTRUMENT_BLOCKS) {
        add_to_run(writer, step);
        if (step->kind == STEP_OPAQUE_ASM)
            add_place_record(writer, step, BLOCK_UNCOUNTED, counter);
        if (step->operation.kind == OPERATION_REPEATED)
            add_place_record(writer, step, BLOCK_REPEATS, label_of(writer, step, FOR_STEP));
    }
    if (writer->records.count > before)
        fprintf(writer->out, PLACE_LABEL "%u:\n", label_of(writer, step, FOR_BLOCK));
}

// Calls from this module are counted where they are made. C++ defines most of its small functions weakly,
// and other modules seldom call those except through a pointer.
static bool may_be_called_from_outside(const struct source_name *function)
{
    return function->is_address_taken || (function->is_exported && !function->is_weak);
}

static void put_counting(struct writer *writer, const struct step *step)
{
    const struct plan *plan = plan_of(writer, step);
    struct frame_rule frame = line_of(writer, step)->frame;
    if (plan->increments) {
        cpu_put_increment(writer->out, plan->counter, step->live_flags, frame);
        add_counter(writer, plan->counter);
        if (step->is_entry && may_be_called_from_outside(function_of(writer, step)))
            cpu_put_outside_check(writer->out, label_of(writer, step, FOR_OUTSIDE_CHECK));
    }
    if (plan->loop_register >= 0 && step->starts_block)
        cpu_put_loop_start(writer->out, plan->counter, plan->loop_register, frame);
    if (writer->mode == INSTRUMENT_BLOCKS && step->operation.kind == OPERATION_REPEATED) {
        cpu_put_repeats(writer->out, label_of(writer, step, FOR_STEP), step->live_flags, frame);
        add_counter(writer, label_of(writer, step, FOR_STEP));
    }
}

// A jump through a table of labels has the table right after it (gcc), or adds its base just before.
static bool is_indirect_call(const struct writer *writer, const struct step *step)
{
    const struct source_line *line = line_of(writer, step);
    if (!step->operation.is_indirect || step->end_line != step->line + 1)
        return false;
    if (step->operation.flow == FLOW_CALL)
        return true;
    bool follows_addition = !step->starts_block && strstr(line_of(writer, step - 1)->text, "\tadd") &&
                            step[-1].operation.registers & step->operation.registers;
    bool is_switch = writer->code->functions.items[step->function].has_computed_jumps &&
                     (follows_addition || strstr(line[1].text, ".rodata"));
    return !is_switch && !step->live_flags && cpu_may_be_tail_call(line);
}

static void put_lines(const struct writer *writer, uint32_t first, uint32_t end)
{
    for (uint32_t i = first; i < end; i++) {
        fputs(writer->source->lines.items[i].text, writer->out);
        fputc('\n', writer->out);
    }
}

// A call ends its block, so that it can share the block's counter.
static void put_direct_call(struct writer *writer, const struct step *step)
{
    uint32_t own = label_of(writer, step, FOR_STEP), counter = plan_of(writer, step)->counter;
    if (counter == NO_COUNTER || step->operation.flow == FLOW_BRANCH) {
        add_counter(writer, counter = own);
        if (step->operation.flow != FLOW_BRANCH)
            cpu_put_increment(writer->out, own, 0, line_of(writer, step)->frame);
    }
    put_lines(writer, step->line, step->end_line - 1);
    cpu_put_direct_call(writer->out, own, &writer->source->lines.items[step->end_line - 1],
                        step->operation.flow);
    add_record(writer, step->calls_local ? BLOCK_LOCAL_CALL : BLOCK_CALL, CALL_LABEL, own, counter);
}

static void put_step(struct writer *writer, const struct step *step)
{
    const struct plan *plan = plan_of(writer, step);
    bool goes_first = step->operation.kind == OPERATION_LANDING_PAD && step->kind == STEP_INSTRUCTION;
    describe_step(writer, step);
    if (!goes_first)
        put_counting(writer, step);
    if (is_indirect_call(writer, step))
        cpu_put_indirect_call(writer->out, label_of(writer, step, FOR_STEP), line_of(writer, step),
                              step->operation.flow);
    if (step->leaves_function) {
        put_direct_call(writer, step);
    } else if (plan->loop_register >= 0 && plan->ends_block) {
        cpu_put_loop_end(writer->out, plan->counter, plan->loop_register, line_of(writer, step));
        add_counter(writer, plan->counter);
    } else {
        put_lines(writer, step->line, step->end_line);
    }
    if (goes_first)
        put_counting(writer, step);
}

// With the flag "?", the linker keeps or drops these sections with the function's own group. With "o", its
// --gc-sections keeps the records as long as the code of `anchor`.
static void put_records(struct writer *writer, const struct step *anchor)
{
    fputs("\t.pushsection " BLOCK_COUNTERS_SECTION ",\"aw?\",@nobits\n\t.p2align 3\n", writer->out);
    ARRAY_EACH (record, writer->records)
        if (record->kind == BLOCK_INCREMENT)
            fprintf(writer->out, COUNTER_LABEL "%u: .zero 8\n", record->counter);
    fprintf(writer->out,
            "\t.popsection\n\t.pushsection " BLOCK_RECORDS_SECTION ",\"ao?\",@progbits," PLACE_LABEL "%u\n"
            "\t.p2align 2\n",
            label_of(writer, anchor, FOR_BLOCK));
    ARRAY_EACH (record, writer->records) {
        fprintf(writer->out, "\t.long %s%u-., ", record->label, record->label_number);
        if (record->counter == NO_COUNTER)
            fputc('0', writer->out);
        else
            fprintf(writer->out, COUNTER_LABEL "%u-.", record->counter);
        fprintf(writer->out, ", %u, %u\n", record->kind | record->instructions << 16, record->flops);
    }
    fputs("\t.popsection\n", writer->out);
    writer->records.count = 0;
}

static int compare_lines(const void *left, const void *right)
{
    const struct step *a = *(const struct step *const *)left, *b = *(const struct step *const *)right;
    return COMPARE(a->line, b->line) ?: COMPARE(a, b);
}

void rewrite_source(const struct source *source, const struct code *code, enum instrument_mode mode,
                    FILE *out)
{
    AUTO_FREE struct plan *plans = xcalloc(code->steps.count + 1, sizeof *plans);
    struct writer writer = {source, code, mode, out, .plans = plans};
    ARRAY(const struct step *) in_order = {0};
    const struct step *first = code->steps.items;
    ARRAY_EACH (step, code->steps) {
        first = step->starts_block ? step : first;
        if (step + 1 == code->steps.items + code->steps.count || step[1].starts_block)
            plan_block(&writer, first, step);
        if (!code->functions.items[step->function].is_naked && !is_idle_edge(&writer, step))
            ARRAY_PUSH(in_order, step);
    }
    ARRAY_SORT(in_order, compare_lines);

    uint32_t written = 0;
    const struct step *anchor = NULL; // The first of a row of entries in one section.
    for (size_t i = 0; i < in_order.count; i++) {
        const struct step *step = in_order.items[i];
        if (step->is_entry && (!anchor || anchor->section != step->section))
            anchor = step;
        put_lines(&writer, written, step->line);
        put_step(&writer, step);
        written = step->end_line;
        if (i + 1 == in_order.count || in_order.items[i + 1]->function != step->function)
            put_records(&writer, anchor);
    }
    put_lines(&writer, written, source->lines.count);
    if (in_order.count)
        cpu_put_module(out);
    free(in_order.items);
    free(writer.records.items);
}
