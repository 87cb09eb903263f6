// A large real program: the Duktape engine, running one script for a number of rounds.
#include "workload.h"

#include <duktape.h>

static const char script[] =
    "function fib(n) { return n < 2 ? n : fib(n - 1) + fib(n - 2); }"
    "var rows = [];"
    "for (var i = 0; i < 400; i++) rows.push({key: 'k' + i * 7919 % 401, n: fib(i % 11)});"
    "rows.sort(function (a, b) { return a.key < b.key ? -1 : 1; });"
    "JSON.parse(JSON.stringify(rows).replace(/k(\\d+)/g, '$1')).length;";

int main(int argc, char **argv)
{
    duk_context *context = duk_create_heap_default();
    CHECK(context && argc == 2);
    for (int round = atoi(argv[1]); round > 0; round--) {
        duk_eval_string(context, script);
        CHECK(duk_get_int(context, -1) == 400);
        duk_pop(context);
    }
    duk_destroy_heap(context);
    return 0;
}
