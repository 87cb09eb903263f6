// The reader of unwind tables and the walker: against libdw, at every instruction of real code, and on
// damaged tables.
#include "runtime/unwind/expression.h"
#include "runtime/unwind/walker.h"

#include <dwarf.h>
#include <elfutils/libdw.h>
#include <fcntl.h>
#include <link.h>
#include <setjmp.h>
#include <signal.h>
#include <stdarg.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#include <cmocka.h>

enum { MODULE_LIMIT = 64 };

static struct walker_code modules[MODULE_LIMIT];
static const char *module_paths[MODULE_LIMIT];
static size_t module_count;
static struct rule_cache rules;
static struct fold frames;

static uint32_t draw(uint64_t *state, uint32_t limit)
{
    *state = *state * UINT64_C(6364136223846793005) + UINT64_C(1442695040888963407);
    return (uint32_t)(*state >> 33) % limit;
}

static int note_module(struct dl_phdr_info *object, size_t size, void *unused)
{
    (void)size;
    (void)unused;
    for (const Elf64_Phdr *header = object->dlpi_phdr; header < object->dlpi_phdr + object->dlpi_phnum;
         header++)
        if (header->p_type == PT_LOAD && header->p_flags & PF_X && module_count < MODULE_LIMIT) {
            module_paths[module_count] = *object->dlpi_name ? object->dlpi_name : "/proc/self/exe";
            modules[module_count] = (struct walker_code){
                object->dlpi_addr + header->p_vaddr, header->p_memsz, module_count + 1, object->dlpi_addr,
                .image = {object->dlpi_phdr, object->dlpi_phnum, object->dlpi_addr}};
            module_count++;
        }
    return 0;
}

static bool find_module(const void *context, uintptr_t address, struct walker_code *code)
{
    (void)context;
    for (size_t i = 0; i < module_count; i++)
        if (address - modules[i].start < modules[i].size) {
            *code = modules[i];
            return true;
        }
    return false;
}

static void assert_same_slot(Dwarf_Frame *frame, int number, struct location ours)
{
    Dwarf_Op room[3], *ops;
    size_t count;
    assert_int_equal(dwarf_frame_register(frame, number, room, &ops, &count), 0);
    bool is_in_slot = count == 2 && ops[0].atom == DW_OP_call_frame_cfa && ops[1].atom == DW_OP_plus_uconst;
    assert_int_equal(ours.kind == LOCATION_AT_CFA && ours.offset, is_in_slot);
    if (is_in_slot)
        assert_int_equal(ours.offset, ops[1].number);
}

static void assert_same_rule(Dwarf_Frame *frame, const struct rule *rule)
{
    bool is_signal;
    int return_column = dwarf_frame_info(frame, NULL, NULL, &is_signal);
    if (rule->kind == RULE_SIGRETURN)
        return;
    assert_true(rule->kind == RULE_OUTERMOST || rule->kind == (is_signal ? RULE_SIGNAL_FRAME : RULE_CALL));
    Dwarf_Op *ops;
    size_t count;
    assert_int_equal(dwarf_frame_cfa(frame, &ops, &count), 0);
    bool is_register = count == 1 && ops->atom == DW_OP_bregx;
    assert_int_equal(rule->cfa.kind, is_register ? LOCATION_REGISTER : LOCATION_EXPRESSION);
    if (is_register) {
        assert_int_equal(rule->cfa.number, ops->number);
        assert_int_equal(rule->cfa.offset, ops->number2);
    }
    assert_same_slot(frame, return_column, rule->columns[COLUMN_PC]);
    assert_same_slot(frame, CPU_FP, rule->columns[COLUMN_FP]);
}

static void every_rule_of_libc_and_libm_is_read_as_libdw_reads_it(void **state)
{
    (void)state;
    size_t compared = 0;
    for (size_t i = 0; i < module_count; i++) {
        if (!strstr(module_paths[i], "/libc.so") && !strstr(module_paths[i], "/libm.so"))
            continue;
        const struct walker_code *code = &modules[i];
        int fd = open(module_paths[i], O_RDONLY);
        elf_version(EV_CURRENT);
        Elf *elf = elf_begin(fd, ELF_C_READ_MMAP, NULL);
        Dwarf_CFI *table = dwarf_getcfi_elf(elf);
        for (Dwarf_Addr at = code->start - code->bias, next; at < code->start + code->size - code->bias;
             at = next) {
            Dwarf_Frame *frame;
            struct rule rule = rule_read(&code->image, NULL, code->bias + at, false);
            next = at + 1;
            if (dwarf_cfi_addrframe(table, at, &frame) != 0) {
                assert_int_equal(rule.kind, RULE_MISSING);
                continue;
            }
            dwarf_frame_info(frame, NULL, &next, NULL);
            assert_same_rule(frame, &rule);
            rule = rule_read(&code->image, NULL, code->bias + next, true);
            assert_same_rule(frame, &rule);
            compared++;
            free(frame);
        }
        dwarf_cfi_end(table);
        elf_end(elf);
        close(fd);
    }
    assert_true(compared > 10000);
}

static void an_index_made_from_the_file_finds_what_the_linkers_finds(void **state)
{
    (void)state;
    const struct walker_code *code = &modules[0];
    Elf64_Phdr headers[32];
    struct elf_image bare = {headers, 0, code->bias};
    for (size_t i = 0; i < code->image.header_count; i++)
        if (code->image.headers[i].p_type == PT_LOAD)
            headers[bare.header_count++] = code->image.headers[i];
    struct buffer storage = {0};
    struct eh_index index = eh_frame_make_index(module_paths[0], &bare, &storage);
    assert_true(index.count > 10);
    for (uintptr_t at = code->start; at < code->start + code->size; at += 13) {
        struct fde made = {0}, linked = {0};
        enum eh_result result = eh_frame_find(&code->image, NULL, at, &linked);
        assert_int_equal(eh_frame_find(&bare, &index, at, &made), result);
        assert_int_equal(made.start, linked.start);
    }
    buffer_free(&storage);
}

#ifdef __x86_64__
enum { DEPTH_LIMIT = 64, LONGEST_CALL = 8 };

// The true stack is kept by watching each call and return.
static struct {
    uintptr_t last_pc, last_sp, returns[DEPTH_LIMIT];
    size_t depth, outer_depth, steps, wrong;
} stepping;

// The top of the stack may be one of the sanitizer's red zones.
__attribute__((no_sanitize("address"))) static void follow_calls(uintptr_t pc, uintptr_t sp)
{
    uintptr_t top = *(const uintptr_t *)sp;
    if (sp == stepping.last_sp - 8 && top - stepping.last_pc - 1 < LONGEST_CALL &&
        stepping.depth < DEPTH_LIMIT)
        stepping.returns[stepping.depth++] = top;
    else if (stepping.depth && pc == stepping.returns[stepping.depth - 1] && sp == stepping.last_sp + 8)
        stepping.depth--;
    stepping.last_pc = pc;
    stepping.last_sp = sp;
}

static void on_step(int signal, siginfo_t *info, void *context)
{
    (void)signal;
    (void)info;
    struct walker_process process = {.find_code = find_module, .rules = &rules, .is_this_one = true};
    struct walker walker = {.process = &process};
    registers_from_context(&walker.registers, context);
    follow_calls(cpu_register(context, CPU_PC), cpu_register(context, CPU_SP));
    fold_reset(&frames);
    bool is_right = walker_run(&walker, &frames);
    if (!stepping.steps++)
        stepping.outer_depth = frames.depth;
    is_right &= frames.depth == stepping.outer_depth + stepping.depth;
    for (size_t i = 1; is_right && i <= stepping.depth; i++) {
        struct gmon_address address = frame_address(frames.frames[i]);
        is_right = modules[address.module - 1].bias + address.offset == stepping.returns[stepping.depth - i];
    }
    stepping.wrong += !is_right;
}

static int compare_numbers(const void *left, const void *right)
{
    return strverscmp(left, right);
}

// Its frame is both realigned and of variable size, and it calls libc through the PLT, which calls it back.
__attribute__((noinline)) static int sort_numbers(size_t count)
{
    _Alignas(64) char first[8] = "9";
    char numbers[count][sizeof first];
    memset(numbers, 0, sizeof numbers);
    memcpy(numbers, first, sizeof first);
    qsort(numbers, count, sizeof first, compare_numbers);
    return strcmp(numbers[count - 1], first);
}

// The builtin would push without saying so in the table.
__attribute__((naked, noinline)) static void flip_trap_flag(void)
{
    __asm__("pushf; .cfi_adjust_cfa_offset 8; xorq $0x100, (%rsp); popf; .cfi_adjust_cfa_offset -8; ret");
}

static void at_every_instruction_the_stack_is_the_true_one(void **state)
{
    (void)state;
    static volatile size_t count = 3;
    assert_non_null(__builtin_frame_address(0)); // So this frame depends on a correctly restored fp.
    sigaction(SIGTRAP, &(struct sigaction){.sa_sigaction = on_step, .sa_flags = SA_SIGINFO}, NULL);
    flip_trap_flag();
    int result = sort_numbers(count);
    flip_trap_flag();
    assert_int_equal(result, 0);
    assert_true(stepping.steps > 100);
    assert_int_equal(stepping.wrong, 0);
}
#endif

// A module of one page between two that cannot be read: an index, a CIE, and an FDE for FUNCTION_SIZE bytes.
enum { CIE_AT = 20, FUNCTION_AT = 256, FUNCTION_SIZE = 256, STACK_AT = 0x10000 };

struct fake {
    uint8_t *page;
    size_t size;
    Elf64_Phdr headers[2];
    struct walker_code code;
};

static int map_fake(void **state)
{
    static struct fake fake;
    fake.size = (size_t)getpagesize();
    fake.page =
        (uint8_t *)mmap(NULL, 3 * fake.size, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0) + fake.size;
    fake.headers[0] = (Elf64_Phdr){.p_type = PT_LOAD, .p_flags = PF_R | PF_X, .p_memsz = fake.size};
    fake.headers[1] = (Elf64_Phdr){.p_type = PT_GNU_EH_FRAME};
    fake.code = (struct walker_code){0, fake.size, 1, 0, .image = {fake.headers, 2, (uintptr_t)fake.page}};
    *state = &fake;
    dl_iterate_phdr(note_module, NULL);
    return mprotect(fake.page, fake.size, PROT_READ | PROT_WRITE);
}

// At its entry, the function's CFA is sp + 16 and its return address lies just below that.
static void write_tables(struct fake *fake, const uint8_t *instructions, size_t size)
{
    enum { RETURN = CPU_LINK < 0 ? CPU_PC : CPU_LINK, RELATIVE = DW_EH_PE_pcrel | DW_EH_PE_sdata4 };
    static const uint8_t cie[] = {18,     0,        0,
                                  0,      0,        0,
                                  0,      0,        1,
                                  'z',    'R',      0,
                                  1,      0x78,     RETURN,
                                  1,      RELATIVE, DW_CFA_def_cfa,
                                  CPU_SP, 16,       DW_CFA_offset | RETURN,
                                  1};
    enum { FDE = CIE_AT + sizeof cie };
    const int32_t index[] = {0x3b031b01, CIE_AT - 4, 1, FUNCTION_AT, FDE};
    const int32_t fde[] = {(int32_t)(13 + size), FDE + 4 - CIE_AT, FUNCTION_AT - FDE - 8, FUNCTION_SIZE};
    memset(fake->page, 0, fake->size);
    memcpy(fake->page, index, sizeof index);
    memcpy(fake->page + CIE_AT, cie, sizeof cie);
    memcpy(fake->page + FDE, fde, sizeof fde);
    memcpy(fake->page + FDE + sizeof fde + 1, instructions, size);
}

static bool find_fake(const void *context, uintptr_t address, struct walker_code *code)
{
    *code = ((const struct fake *)context)->code;
    return address < code->size;
}

// From 8 bytes into the function, with fp equal to sp.
static struct walker walk_fake(struct fake *fake, const uint64_t *words, size_t size)
{
    fake->code.module = fake->code.module % 10000 + 1; // Nothing cached applies.
    struct walker_process process = {.find_code = find_fake, .rules = &rules, .context = fake};
    struct stack_copy copy = {{[CPU_PC] = FUNCTION_AT + 8, [CPU_SP] = STACK_AT, [CPU_FP] = STACK_AT},
                              UINT64_MAX,
                              words,
                              0,
                              SIZE_MAX,
                              size};
    struct walker walker = {.process = &process};
    fold_reset(&frames);
    if (!walker_run_on_copy(&walker, &copy, &frames))
        fold_push(&frames, FRAME_GAP);
    return walker;
}

static void a_signed_return_address_changes_no_rule(void **state)
{
    const uint8_t instructions[] = {DW_CFA_AARCH64_negate_ra_state,
                                    DW_CFA_advance_loc | 4,
                                    DW_CFA_def_cfa_offset,
                                    24,
                                    DW_CFA_advance_loc | 12,
                                    DW_CFA_def_cfa_offset,
                                    8};
    const uint64_t words[] = {1, 1, FUNCTION_AT + 100, 0};
    write_tables(*state, instructions, sizeof instructions);
    walk_fake(*state, words, sizeof words);
    assert_int_equal(frames.depth, 2);
    assert_int_equal(frame_address(frames.frames[1]).offset, FUNCTION_AT + 100);
    assert_true(walk_fake(*state, words, sizeof words - 8).stack.ran_off_copy);
}

static void a_table_that_cannot_be_read_ends_the_stack_although_a_frame_pointer_goes_on(void **state)
{
    struct fake *fake = *state;
    static const uint8_t unreadable[][3] = {{0x3f}, {DW_CFA_restore_state}, {DW_CFA_def_cfa, 99, 0}};
    const uint64_t words[] = {0, FUNCTION_AT + 100};
    for (size_t i = 0; i < sizeof unreadable / sizeof *unreadable; i++) {
        write_tables(fake, unreadable[i], sizeof *unreadable);
        memcpy(fake->page + FUNCTION_AT + 95, "\xe8\0\0\0\x94", 5); // A call on either CPU.
        walk_fake(fake, words, sizeof words);
        assert_int_equal(frames.depth, 2);
        assert_int_equal(frames.frames[1], FRAME_GAP);
    }
}

static void tables_without_an_index_are_searched_entry_by_entry(void **state)
{
    struct fake *fake = *state;
    write_tables(fake, (uint8_t[]){DW_CFA_def_cfa_offset, 40}, 2);
    fake->page[2] = fake->page[3] = DW_EH_PE_omit;
    uintptr_t function = (uintptr_t)fake->page + FUNCTION_AT;
    assert_int_equal(rule_read(&fake->code.image, NULL, function, false).cfa.offset, 40);
    assert_int_equal(rule_read(&fake->code.image, NULL, function, true).kind, RULE_MISSING);
}

static void damaged_tables_are_walked_to_an_end_within_their_module(void **state)
{
    struct fake *fake = *state;
    size_t passed_a_frame = 0;
    for (uint64_t round = 0, seed = 1; round < 50000; round++) {
        uint8_t instructions[16] = {0};
        uint64_t words[32];
        for (size_t i = draw(&seed, sizeof instructions); i < sizeof instructions; i++)
            instructions[i] = (uint8_t)draw(&seed, draw(&seed, 2) ? 256 : 24);
        for (size_t i = 0; i < 32; i++)
            words[i] =
                draw(&seed, 4) ? draw(&seed, (uint32_t)fake->size + 8) : STACK_AT + 8 * draw(&seed, 40);
        write_tables(fake, instructions, sizeof instructions);
        for (uint32_t left = draw(&seed, 3); left; left--)
            fake->page[draw(&seed, 64)] = (uint8_t)draw(&seed, 256);
        walk_fake(fake, words, sizeof words);
        assert_int_equal(frame_address(frames.frames[0]).offset, FUNCTION_AT + 8);
        passed_a_frame += frames.depth > 2;
    }
    assert_true(passed_a_frame > 1000);
}

static bool evaluate(const uint8_t *code, size_t size, uintptr_t *value)
{
    static const uint64_t words[] = {11, 22, 33};
    struct stack_copy copy = {{[CPU_SP] = STACK_AT}, 0, words, 0, SIZE_MAX, sizeof words};
    struct registers registers = {{[1] = 2, [2] = STACK_AT}, register_bit(1) | register_bit(2)};
    struct cursor cursor = {(uintptr_t)code, (uintptr_t)code + size, false};
    return expression_evaluate(cursor, &registers, &(struct stack_reader){.copy = &copy}, NULL, value);
}

#define EVALUATE(value, ...)                                             \
    evaluate((uint8_t[]){sizeof((uint8_t[]){__VA_ARGS__}), __VA_ARGS__}, \
             1 + sizeof((uint8_t[]){__VA_ARGS__}), value)

static void expressions_compute_branch_and_fail_safely(void **state)
{
    (void)state;
    uintptr_t value;
    assert_true(EVALUATE(&value, DW_OP_breg2, 0, DW_OP_breg1, 0, DW_OP_lit8, DW_OP_mul, DW_OP_plus,
                         DW_OP_deref, DW_OP_plus_uconst, 8));
    assert_int_equal(value, 41);
    assert_true(EVALUATE(&value, DW_OP_const1s, 0xf0, DW_OP_const2u, 0, 1, DW_OP_swap, DW_OP_minus));
    assert_int_equal(value, 256 + 16);
    assert_true(EVALUATE(&value, DW_OP_lit7, DW_OP_lit1, DW_OP_lit2, DW_OP_lt, DW_OP_bra, 1, 0, DW_OP_neg));
    assert_int_equal(value, 7);
    assert_false(EVALUATE(&value, DW_OP_skip, 0xfd, 0xff)); // For ever.
    assert_false(EVALUATE(&value, DW_OP_breg3, 0));
    assert_false(EVALUATE(&value, DW_OP_lit0, DW_OP_deref));
    assert_false(EVALUATE(&value, DW_OP_lit0, DW_OP_plus));
    for (uint64_t round = 0, seed = 2; round < 50000; round++) {
        uint8_t code[12] = {(uint8_t)draw(&seed, 13)};
        for (size_t i = 1; i < sizeof code; i++)
            code[i] = (uint8_t)draw(&seed, DW_OP_lit8);
        assert_false(evaluate(code, sizeof code, &value) && code[0] >= sizeof code);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_rule_of_libc_and_libm_is_read_as_libdw_reads_it),
        cmocka_unit_test(an_index_made_from_the_file_finds_what_the_linkers_finds),
#ifdef __x86_64__
        cmocka_unit_test(at_every_instruction_the_stack_is_the_true_one),
#endif
        cmocka_unit_test(a_signed_return_address_changes_no_rule),
        cmocka_unit_test(a_table_that_cannot_be_read_ends_the_stack_although_a_frame_pointer_goes_on),
        cmocka_unit_test(tables_without_an_index_are_searched_entry_by_entry),
        cmocka_unit_test(damaged_tables_are_walked_to_an_end_within_their_module),
        cmocka_unit_test(expressions_compute_branch_and_fail_safely),
    };
    return cmocka_run_group_tests(tests, map_fake, NULL);
}
