// A wrapper keeps no state across the real call, which may throw, or call other wrappers.
#include "runtime/sources/heap/allocator.h"
#include "runtime/core/process.h"
#include "runtime/core/redirect.h"
#include "runtime/sources/heap/ledger.h"

// Unused arguments are passed on harmlessly, so one type serves all the functions that return a block.
typedef void *allocate_function(size_t, size_t, size_t);
typedef void free_function(void *, size_t, size_t);

// The name, and the size of the block in terms of the arguments `first` and `second`.
// clang-format off
#define C_ALLOCATORS(EACH) \
    EACH(malloc, first) EACH(calloc, first * second) EACH(aligned_alloc, second) EACH(memalign, second) \
    EACH(valloc, first) EACH(pvalloc, (first + process.page_size - 1) & -process.page_size)
#define C_RELEASERS(EACH) EACH(free) EACH(free_sized) EACH(free_aligned_sized)
// Operators new and delete: of objects and of arrays, and each sized, aligned or nothrow.
#define CXX_ALLOCATORS(EACH) \
    EACH(_Znwm, first) EACH(_ZnwmRKSt9nothrow_t, first) \
    EACH(_ZnwmSt11align_val_t, first) EACH(_ZnwmSt11align_val_tRKSt9nothrow_t, first) \
    EACH(_Znam, first) EACH(_ZnamRKSt9nothrow_t, first) \
    EACH(_ZnamSt11align_val_t, first) EACH(_ZnamSt11align_val_tRKSt9nothrow_t, first)
#define CXX_RELEASERS(EACH) \
    EACH(_ZdlPv) EACH(_ZdlPvm) EACH(_ZdlPvRKSt9nothrow_t) \
    EACH(_ZdlPvSt11align_val_t) EACH(_ZdlPvmSt11align_val_t) EACH(_ZdlPvSt11align_val_tRKSt9nothrow_t) \
    EACH(_ZdaPv) EACH(_ZdaPvm) EACH(_ZdaPvRKSt9nothrow_t) \
    EACH(_ZdaPvSt11align_val_t) EACH(_ZdaPvmSt11align_val_t) EACH(_ZdaPvSt11align_val_tRKSt9nothrow_t)
// clang-format on

// Where calls push their return address, the wrapper's frame record ends at its caller's stack pointer, which
// saves a step of the walk.
__attribute__((always_inline)) static inline void note(const void *block, size_t size, uint64_t serial)
{
    struct walk_point here;
    if (CPU_LINK < 0) {
        const uintptr_t *record = __builtin_frame_address(0);
        here = (struct walk_point){record[1], (uintptr_t)(record + 2), record[0]};
    } else {
        uintptr_t registers[CPU_REGISTERS];
        cpu_here(registers);
        here = (struct walk_point){registers[CPU_PC], registers[CPU_SP], registers[CPU_FP]};
    }
    ledger_allocated(block, size, serial, &here);
}

#define DEFINE_ALLOCATOR(name, size)                                            \
    static void *real_##name;                                                   \
    static void *watch_##name(size_t first, size_t second, size_t third)        \
    {                                                                           \
        uint64_t serial = ledger_serial();                                      \
        void *block = ((allocate_function *)real_##name)(first, second, third); \
        note(block, size, serial);                                              \
        return block;                                                           \
    }
#define DEFINE_RELEASER(name)                                          \
    static void *real_##name;                                          \
    static void watch_##name(void *block, size_t second, size_t third) \
    {                                                                  \
        ledger_freeing(block);                                         \
        ((free_function *)real_##name)(block, second, third);          \
    }

C_ALLOCATORS(DEFINE_ALLOCATOR)
C_RELEASERS(DEFINE_RELEASER)
CXX_ALLOCATORS(DEFINE_ALLOCATOR)
CXX_RELEASERS(DEFINE_RELEASER)

static void *real_posix_memalign, *real_realloc, *real_reallocarray;

static int watch_posix_memalign(void **block, size_t alignment, size_t size)
{
    uint64_t serial = ledger_serial();
    int error = ((int (*)(void **, size_t, size_t))real_posix_memalign)(block, alignment, size);
    note(error ? NULL : *block, size, serial);
    return error;
}

// With a size of 0, NULL means that the block was freed.
static void *resize(void *real, void *old, size_t first, size_t second, size_t size)
{
    uint64_t serial = ledger_serial();
    struct block withdrawn = ledger_withdraw(old);
    void *block = ((void *(*)(void *, size_t, size_t))real)(old, first, second);
    ledger_settle(old, withdrawn, block || !size);
    note(block, size, serial);
    return block;
}

static void *watch_realloc(void *old, size_t size)
{
    return resize(real_realloc, old, size, 0, size);
}

static void *watch_reallocarray(void *old, size_t count, size_t each)
{
    size_t size;
    return resize(real_reallocarray, old, count, each,
                  __builtin_mul_overflow(count, each, &size) ? SIZE_MAX : size);
}

#define ROW(name, ...) {#name, (void *)watch_##name, &real_##name},
// clang-format off
static const struct redirection functions[] = {
    C_ALLOCATORS(ROW) C_RELEASERS(ROW) ROW(posix_memalign) ROW(realloc)
    // libc and the C++ library pass these on to the ones above, but another allocator may have its own.
    ROW(reallocarray) CXX_ALLOCATORS(ROW) CXX_RELEASERS(ROW)
};
// clang-format on

// Sanitizers hand out blocks from their own interceptors, and note who called.
static const char *sanitizer_refusal(void)
{
    static const char *const rows[][2] = {
        {"__asan_init", GMON_HEAP_REFUSAL_ASAN},
        {"__hwasan_init", "HWAddressSanitizer has replaced malloc; build without -fsanitize=hwaddress"},
        {"__tsan_init", "ThreadSanitizer has replaced malloc; build without -fsanitize=thread"},
        {"__msan_init", "MemorySanitizer has replaced malloc; build without -fsanitize=memory"},
        {"__lsan_init", "LeakSanitizer has replaced malloc; build without -fsanitize=leak"}};
    for (size_t i = 0; i < sizeof rows / sizeof *rows; i++)
        if (redirect_find(rows[i][0], NULL))
            return rows[i][1];
    return NULL;
}

const char *allocator_watch(void)
{
    const struct place *allocator, *definer, *libc = NULL;
    if (process.is_under_valgrind)
        return "Valgrind may replace malloc; run the program without it";
    const char *refusal = sanitizer_refusal();
    if (refusal)
        return refusal;
    if (!redirect_find("gnu_get_libc_version", &libc) || !redirect_find("malloc", &allocator))
        return "the program is static, so its calls of malloc cannot be watched; link it without -static";
    bool is_optional = false;
    for (const struct redirection *row = functions; row < functions + sizeof functions / sizeof *row; row++) {
        is_optional |= row->real == &real_reallocarray;
        void *real = redirect_find(row->name, &definer);
        if (!real || (is_optional && (definer != allocator || definer == libc)))
            continue;
        if (definer == modules_executable())
            return GMON_HEAP_REFUSAL_OWN_MALLOC;
        *row->real = real;
    }
    return redirect_calls(functions, sizeof functions / sizeof *functions)
               ? NULL
               : "this system forbids redirecting the calls of malloc";
}
