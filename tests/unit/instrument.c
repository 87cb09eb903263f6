// What instrumenting rests on: the meaning of instructions, and the settling of calls that were counted
// twice.
#include "analyzer/profile/site_calls.h"
#include "analyzer/symbols/operation.h"
#include "analyzer/util/memory.h"

#include <setjmp.h>
#include <stdarg.h>

#include <cmocka.h>

static struct operation decode(const char *bytes, size_t size)
{
    struct operation operation = {0};
    if (operation_obstacle)
        skip();
    assert_true(operation_decode_x86_64((const uint8_t *)bytes, size, &operation));
    assert_int_equal(operation.size, size);
    return operation;
}
#define DECODE(bytes) decode(bytes, sizeof(bytes) - 1)

static void operations_are_counted_by_lane(void **state)
{
    (void)state;
    assert_int_equal(DECODE("\xf3\x0f\x58\xc1").flops, 1);              // addss
    assert_int_equal(DECODE("\xc5\xfc\x59\xc1").flops, 8);              // vmulps, 256 bits
    assert_int_equal(DECODE("\x62\xf2\xf5\x48\xb8\xc2").flops, 16);     // vfmadd231pd, 512 bits
    assert_int_equal(DECODE("\xc4\xe2\xf1\xb9\xc2").vector_bits, 0);    // vfmadd231sd
    assert_int_equal(DECODE("\xde\xf9").costs, COST_DIVISION);          // fdivp
    assert_int_equal(DECODE("\x0f\x57\xc0").flops, 0);                  // xorps
    assert_int_equal(DECODE("\x66\x0f\xef\xc0").kind, OPERATION_OTHER); // pxor of a register with itself
    assert_int_equal(DECODE("\x66\x0f\xfe\xc1").vector_bits, 128);      // paddd
}

static void a_shift_that_may_be_by_zero_kills_no_flag(void **state)
{
    (void)state;
    assert_int_equal(DECODE("\xd3\xe0").flags_killed, 0);         // shl %cl, %eax
    assert_int_equal(DECODE("\xc1\xe0\x20").flags_killed, 0);     // shl $32, %eax
    assert_int_not_equal(DECODE("\xc1\xe0\x03").flags_killed, 0); // shl $3, %eax
}

static void each_call_is_kept_once(void **state)
{
    (void)state;
    enum { PROGRAM = 1, LIBRARY, LIBC, ENTRY = 0x101, CHECK = 0x130, UNCOUNTED = 0x501 };
    struct gmon_arc arcs[] = {
        {0, {LIBRARY, 0x20}, {PROGRAM, CHECK}, {0, GMON_ARC_FROM_OUTSIDE}, 30}, // The same calls as the next.
        {0, {LIBRARY, 0x18}, {PROGRAM, ENTRY}, {0, GMON_ARC_AT_SITE}, 30},
        {0,
         {LIBC, 0x40},
         {PROGRAM, CHECK},
         {0, GMON_ARC_FROM_OUTSIDE},
         12}, // 5 are the next one's tail calls.
        {0, {PROGRAM, 0x60}, {PROGRAM, ENTRY}, {0, 0}, 5},
        {0, {0, 0}, {PROGRAM, ENTRY}, {0, GMON_ARC_ENTRIES}, 42},
        {0, {0, 0}, {LIBRARY, 0x11}, {0, GMON_ARC_ENTRIES}, 2},
        {0, {PROGRAM, 0x70}, {PROGRAM, UNCOUNTED}, {0, GMON_ARC_AT_SITE}, 9},
    };
    size_t count;
    AUTO_FREE struct gmon_arc *settled = site_calls_settle(
        &(struct gmon_process){.arcs = arcs, .arc_count = ARRAY_SIZE(arcs), .module_count = LIBC + 1},
        &count);
    uint64_t by_caller[LIBC + 1] = {0};
    for (size_t i = 0; i < count; i++)
        by_caller[settled[i].site.module] += settled[i].count;
    assert_int_equal(count, 4);
    assert_memory_equal(by_caller, ((uint64_t[]){2, 5, 30, 7}), sizeof by_caller);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(operations_are_counted_by_lane),
        cmocka_unit_test(a_shift_that_may_be_by_zero_kills_no_flag),
        cmocka_unit_test(each_call_is_kept_once),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
