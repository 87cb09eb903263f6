// Each coroutine is called twice, and resumed many times. Each resumption calls `step`.
#include <coroutine>
#define KEEP __attribute__((noinline))
static volatile int sink;

struct Task {
    struct promise_type {
        Task get_return_object()
        {
            return {std::coroutine_handle<promise_type>::from_promise(*this)};
        }
        std::suspend_always initial_suspend()
        {
            return {};
        }
        std::suspend_always final_suspend() noexcept
        {
            return {};
        }
        std::suspend_always yield_value(int)
        {
            return {};
        }
        void return_void()
        {
        }
        void unhandled_exception()
        {
        }
    };
    std::coroutine_handle<promise_type> handle;
    KEEP void finish()
    {
        while (!handle.done())
            handle.resume();
        handle.destroy();
    }
};

KEEP void step(int amount)
{
    sink = sink + amount;
}

KEEP Task plain(int count)
{
    for (int i = 0; i < count; i++)
        co_yield (step(1), i);
}

template <class Number> KEEP static Task generic(Number count)
{
    for (int i = 0; i < count; i++)
        co_yield (step(2), i);
}

struct Source {
    int count;
    KEEP Task member()
    {
        for (int i = 0; i < count; i++)
            co_yield (step(3), i);
    }
};

int main(int argc, char **)
{
    Source source{7};
    for (int i = 0; i < 2 * argc; i++) {
        plain(5).finish();
        generic(6L * argc).finish();
        source.member().finish();
    }
}
