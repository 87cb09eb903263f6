#include "analyzer/symbols/code.h"
#include "analyzer/symbols/walk.h"
#include "tests/unit/symbols_fixture.h"

static struct code_branch branch_to(struct module *module, const char *from, const char *to)
{
    size_t count;
    AUTO_FREE struct code_branch *branches = code_branches(module, module_symbol_named(module, from), &count);
    for (size_t i = 0; i < count; i++)
        if (strstr(branches[i].target.name, to))
            return branches[i];
    fail_msg("%s has no branch to %s", from, to);
    return (struct code_branch){0};
}

static void calls_and_hooks_are_found(void **state)
{
    char compiler[256];
    snprintf(compiler, sizeof compiler, "%s -O2 -pg", (const char *)*state);
    struct module *module = build(compiler, "calls.c");
    const struct module_info *info = module_info(module);
    assert_true(info->calls_mcount && !info->calls_cyg_hooks);

    struct code_branch call = branch_to(module, "main", "tail");
    struct code_target target = code_call_before(module, call.next);
    assert_true(call.is_call);
    assert_int_equal(target.kind, CODE_TARGET_LOCAL);
    assert_int_equal(target.address, symbol_named(module, "tail").start);
    assert_false(branch_to(module, "tail", "leaf").is_call);

    target = code_call_before(module, branch_to(module, "main", "puts").next);
    assert_string_equal(target.name, "puts");
    assert_int_equal(target.kind,
                     info->is_static || !info->is_elf ? CODE_TARGET_LOCAL : CODE_TARGET_IMPORTED);

    struct symbol indirect = symbol_named(module, "indirect");
    int hooks = 0;
    for (uint64_t at = indirect.start + 2; at < indirect.start + indirect.size; at++) {
        // On ARM an odd address is the same place, marked as Thumb code.
        hooks += code_follows_hook(module, at) == CODE_YES && !(info->cpu == MODULE_CPU_ARM && at % 2);
        assert_int_not_equal(code_call_before(module, at).address, symbol_named(module, "leaf").start);
    }
    assert_int_equal(hooks, 1);
    assert_int_equal(code_follows_hook(module, call.next), CODE_NO);
    assert_int_equal(code_is_instrumented(module, module_symbol_named(module, "leaf")), CODE_YES);
    assert_int_equal(code_is_instrumented(module, module_symbol_named(module, "frame_dummy")
                                                      ?: module_symbol_named(module, "puts")),
                     CODE_NO);
    module_free(module);
}

static void a_library_calls_itself_through_its_plt(void **state)
{
    (void)state;
    struct module *module = build("gcc -O2 -shared -fPIC", "calls.c");
    struct code_target target = branch_to(module, "tail", "leaf").target;
    assert_true(symbol_named(module, "leaf@plt").is_plt);
    assert_true(function_of(module, "puts@plt")->is_system);
    assert_int_equal(target.kind, CODE_TARGET_LOCAL);
    assert_int_equal(target.address, symbol_named(module, "leaf").start);
    module_free(module);
}

static void an_unknown_cpu_gives_no_answers(void **state)
{
    (void)state;
    struct module *module = build("powerpc-linux-gnu-gcc -O2 -pg", "calls.c");
    const struct symbol *tail = module_symbol_named(module, "tail");
    size_t count;
    assert_null(code_branches(module, tail, &count));
    assert_int_equal(code_follows_hook(module, tail->start + 16), CODE_CANNOT_TELL);
    assert_int_equal(code_call_before(module, tail->start + 16).kind, CODE_TARGET_UNKNOWN);
    module_free(module);
}

// libm has x87, SSE, AVX and FMA code.
static void x86_lengths_agree_with_objdump(void **state)
{
    const char *library = *state;
    if (access(library, R_OK) != 0)
        skip();
    struct module *module = open_module(library);
    uint64_t start = module_info(module)->text_start,
             size = MIN(module_info(module)->text_end - start, 500000);
    shell("objdump -dzw --start-address=%lu --stop-address=%lu %s | grep '^ ' >listing", start, start + size,
          library);
    AUTO_FCLOSE FILE *listing = fopen("listing", "r");
    size_t checked = 0;
    for (char line[512]; listing && fgets(line, sizeof line, listing);) {
        char *bytes;
        uint64_t address = strtoull(line, &bytes, 16);
        unsigned length = 0;
        for (bytes += strlen(":\t"); *bytes > ' '; bytes += strlen("00 "))
            length++;
        struct walk walk = walk_start(module, address, 16, false);
        // objdump shows FWAIT as part of the next instruction.
        if (address + 16 > start + size || *walk.bytes == 0x9b)
            continue;
        if (!walk_step(&walk) || walk.instruction.size != length)
            fail_msg("%u bytes: %s", walk.instruction.size, line);
        checked++;
    }
    assert_true(checked > 10000);
    module_free(module);
}

static void decoders_stay_within_any_bytes(void **state)
{
    (void)state;
    struct decoder decoders[] = {{.decode = decode_x86_64},
                                 {.decode = decode_i386, .got = 4096},
                                 {.decode = decode_aarch64},
                                 {.decode = decode_arm},
                                 {.decode = decode_thumb}};
    unsigned seed = 1;
    for (int round = 0; round < 200000; round++) {
        size_t size = 1 + rand_r(&seed) % 16;
        AUTO_FREE uint8_t *bytes = xmalloc(size);
        for (size_t i = 0; i < size; i++)
            bytes[i] = rand_r(&seed) % 4 ? rand_r(&seed) : 0x66;
        struct decoder *decoder = &decoders[round % ARRAY_SIZE(decoders)];
        struct instruction instruction = decoder->decode(decoder, bytes, size, 0x1000);
        assert_in_range(instruction.size, 1, instruction.kind == INSTRUCTION_OTHER ? 15 : size);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        WITH(calls_and_hooks_are_found, "gcc"),
        WITH(calls_and_hooks_are_found, "gcc -no-pie -fno-pie"),
        WITH(calls_and_hooks_are_found, "gcc -static"),
        WITH(calls_and_hooks_are_found, "clang"),
        WITH(calls_and_hooks_are_found, "x86_64-linux-gnu-gcc -mfentry -fno-plt"),
        WITH(calls_and_hooks_are_found, "x86_64-linux-gnu-gcc -fcf-protection -Wl,-z,ibtplt"),
        WITH(calls_and_hooks_are_found, "i686-linux-gnu-gcc"),
        WITH(calls_and_hooks_are_found, "aarch64-linux-gnu-gcc"),
        WITH(calls_and_hooks_are_found, "aarch64-linux-gnu-gcc -fno-plt"),
        WITH(calls_and_hooks_are_found, "arm-linux-gnueabihf-gcc -mthumb"),
        WITH(calls_and_hooks_are_found, "arm-linux-gnueabihf-gcc -marm"),
        WITH(calls_and_hooks_are_found, "x86_64-w64-mingw32-gcc"),
        WITH(calls_and_hooks_are_found, "i686-w64-mingw32-gcc"),
        cmocka_unit_test(a_library_calls_itself_through_its_plt),
        cmocka_unit_test(an_unknown_cpu_gives_no_answers),
        WITH(x86_lengths_agree_with_objdump, "/lib/x86_64-linux-gnu/libm.so.6"),
        WITH(x86_lengths_agree_with_objdump, "/usr/i686-linux-gnu/lib/libm.so.6"),
        cmocka_unit_test(decoders_stay_within_any_bytes),
    };
    return cmocka_run_group_tests(tests, enter_folder, remove_folder);
}
