#include "analyzer/instrument/source.h"
#include "analyzer/instrument/cpu.h"
#include "analyzer/util/text.h"

#include <ctype.h>

struct reader {
    struct source *source;
    struct source_line state; // What the next line starts with.
    ARRAY(struct frame_rule) remembered;
    bool in_asm, in_debug_section;
};

static bool is_name_character(char c)
{
    return isalnum((unsigned char)c) || c == '_' || c == '.' || c == '$' || c & 0x80;
}

static size_t name_length(const char *text)
{
    size_t length = 0;
    while (is_name_character(text[length]))
        length++;
    return length;
}

static const char *skip_blanks(const char *text)
{
    return text + strspn(text, " \t\r");
}

static bool is_end(const char *text)
{
    text = skip_blanks(text);
    return !*text || *text == '#';
}

// Whether the text starts with one of these words, which have a space after each.
static bool is_one_of(const char *text, const char *words)
{
    size_t length = name_length(text);
    for (const char *word = words; *word; word = strchr(word, ' ') + 1)
        if (strncmp(word, text, length) == 0 && word[length] == ' ')
            return true;
    return false;
}

static uint32_t number_of(struct source *source, const char *text)
{
    const char *name = pool_take(&source->pool, xstrndup(text, name_length(text)));
    uint32_t number = pair_map_intern(&source->name_numbers, (uintptr_t)name, 0, source->names.count);
    if (number == source->names.count)
        ARRAY_PUSH(source->names, (struct source_name){.text = name});
    return number;
}

static struct source_name *name_at(struct source *source, const char *text)
{
    uint32_t number = number_of(source, text);
    return &source->names.items[number];
}

// Registers, numbers and suffixes such as @PLT are no names.
static void take_addresses(struct source *source, const char *text)
{
    for (const char *at = text; *at; at += MAX(name_length(at), 1)) {
        at += strspn(at, "$");
        if (!*at)
            break;
        if (is_name_character(*at) && !isdigit((unsigned char)*at) && (at == text || !strchr("%@", at[-1])))
            name_at(source, at)->is_address_taken = true;
    }
}

static void read_frame_rule(struct reader *reader, const char *directive, const char *operands)
{
    struct frame_rule *frame = &reader->state.frame;
    const char *second = strchr(operands, ',');
    if (is_one_of(directive, ".cfi_startproc ")) {
        *frame = (struct frame_rule){true, CPU_FRAME_AT_ENTRY};
    } else if (is_one_of(directive, ".cfi_endproc ")) {
        *frame = (struct frame_rule){0};
    } else if (is_one_of(directive, ".cfi_def_cfa .cfi_def_cfa_register ")) {
        frame->is_from_stack_pointer = is_one_of(operands + (*operands == '%'), CPU_STACK_POINTER_NAMES);
        frame->offset = second ? strtol(second + 1, NULL, 0) : frame->offset;
    } else if (is_one_of(directive, ".cfi_def_cfa_offset ")) {
        frame->offset = strtol(operands, NULL, 0);
    } else if (is_one_of(directive, ".cfi_adjust_cfa_offset ")) {
        frame->offset += strtol(operands, NULL, 0);
    } else if (is_one_of(directive, ".cfi_escape ")) {
        enum { DW_CFA_DEF_CFA_EXPRESSION = 0xf };
        frame->is_from_stack_pointer &= strtol(operands, NULL, 0) != DW_CFA_DEF_CFA_EXPRESSION;
    } else if (is_one_of(directive, ".cfi_remember_state ")) {
        ARRAY_PUSH(reader->remembered, *frame);
    } else if (is_one_of(directive, ".cfi_restore_state ") && reader->remembered.count) {
        *frame = reader->remembered.items[--reader->remembered.count];
    }
}

static enum line_kind read_directive(struct reader *reader, const char *directive, const char *operands)
{
    struct source *source = reader->source;
    if (is_one_of(directive, ".section .pushsection .popsection .previous .text .data .bss ")) {
        reader->in_debug_section = starts_with(operands, ".debug");
        if (starts_with(operands, ".note.GNU-split-stack"))
            source->obstacle = "it was compiled with -fsplit-stack";
    } else if (reader->in_debug_section) {
        return LINE_OTHER;
    } else if (is_one_of(directive, ".p2align .align .balign ")) {
        return LINE_ALIGNMENT;
    } else if (is_one_of(directive, ".type ")) {
        name_at(source, operands)->is_function = strstr(operands, "function") != NULL;
    } else if (is_one_of(directive, ".globl .weak ")) {
        name_at(source, operands)->is_exported = true;
        name_at(source, operands)->is_weak |= directive[1] == 'w';
    } else if (is_one_of(directive, ".set ") && strchr(operands, ',')) {
        name_at(source, skip_blanks(strchr(operands, ',') + 1))->is_exported = true;
    } else if (is_one_of(directive, ".file ") && *operands == '"' && !source->file_name) {
        source->file_name = pool_take(&source->pool, xstrndup(operands + 1, strcspn(operands + 1, "\"")));
    } else if (is_one_of(directive, ".intel_syntax ")) {
        source->obstacle = "it is in Intel syntax";
    } else if (is_one_of(directive, ".macro .rept .irp .irpc .if .ifdef .ifndef .include .subsection ")) {
        source->obstacle = "it is assembly that no compiler wrote";
    } else if (!is_one_of(directive,
                          ".size .file .string .ascii .asciz .base64 .hidden .local .protected ")) {
        take_addresses(source, operands);
    }
    return LINE_OTHER;
}

static const char *operands_start(const char *text)
{
    const char *word = skip_blanks(text), *rest = skip_blanks(word + name_length(word));
    return is_one_of(word, CPU_JUMP_PREFIXES) ? operands_start(rest) : rest;
}

char *source_operands(const struct source_line *line)
{
    const char *operands = operands_start(line->text);
    return xstrndup(operands, strcspn(operands, "#"));
}

static void read_instruction(struct source *source, struct source_line *line)
{
    AUTO_FREE char *operands = source_operands(line);
    const char *after_name = operands + name_length(operands);
    bool is_one_name = after_name > operands && !isdigit((unsigned char)*operands) &&
                       is_end(after_name + (starts_with(after_name, "@PLT") ? strlen("@PLT") : 0));
    if (is_one_name && cpu_is_jump_or_call(skip_blanks(line->text))) {
        line->name = number_of(source, operands);
        source->names.items[line->name].is_jumped_to = true;
    } else {
        take_addresses(source, operands);
    }
}

static void read_line(struct reader *reader, struct source_line *line)
{
    const char *text = skip_blanks(line->text), *after_word = text + name_length(text);
    if (is_one_of(text, ".loc ")) {
        reader->state.position++;
    } else if (starts_with(text, ".cfi_")) {
        read_frame_rule(reader, text, skip_blanks(after_word));
    } else if (reader->in_asm) {
        reader->in_asm = !starts_with(text, "#NO_APP") && !starts_with(text, "# End of file scope inline");
        if (!reader->in_asm)
            line->kind = LINE_ASM_END;
        else if (!is_end(text))
            take_addresses(reader->source, text);
    } else if (starts_with(text, "#APP") || starts_with(text, "# Start of file scope inline")) {
        reader->in_asm = true;
        line->kind = LINE_ASM_START;
    } else if (*text == '"' || (*after_word == ':' && !is_end(after_word + 1))) {
        reader->source->obstacle = "it has a label in a form that hprof does not read";
    } else if (*after_word == ':' && !reader->in_debug_section) {
        line->kind = LINE_LABEL;
        line->name = number_of(reader->source, text);
        if (starts_with(text, ".LEHB") || starts_with(text, ".LEHE"))
            reader->state.may_throw = text[strlen(".LEH")] == 'B';
    } else if (*text == '.' && *after_word != ':') {
        line->kind = read_directive(reader, text, skip_blanks(after_word));
    } else if (!is_end(text) && !reader->in_debug_section) {
        line->kind = LINE_INSTRUCTION;
        read_instruction(reader->source, line);
    }
}

void source_read(char *text, struct source *out)
{
    *out = (struct source){0};
    struct reader reader = {out, .state = {.name = NO_NAME}};
    bool is_signed = false;
    for (char *rest = text; rest;) {
        struct source_line line = reader.state;
        line.text = strsep(&rest, "\n");
        read_line(&reader, &line);
        is_signed |= starts_with(line.text, "\t.ident\t");
        ARRAY_PUSH(out->lines, line);
    }
    if (!out->file_name || !is_signed)
        out->obstacle = "it has no compiler's .file and .ident lines, so it may be hand-written";
    free(reader.remembered.items);
}

void source_free(struct source *source)
{
    free(source->lines.items);
    free(source->names.items);
    pool_free(&source->pool);
    pair_map_free(&source->name_numbers);
}
