// Usage: javascript [ROUNDS].
// Runs a mixed script in Duktape, a JavaScript engine of 100,000 lines with many small functions.
#include <duktape.h>
#include <stdio.h>
#include <stdlib.h>

static const char script[] =
    "function tree(depth) { return depth ? {left: tree(depth - 1), right: tree(depth - 1)} : null; }\n"
    "function size(node) { return node ? 1 + size(node.left) + size(node.right) : 0; }\n"
    "var total = 0, seed = 1;\n"
    "for (var round = 0; round < rounds; round++) {\n"
    "    var words = [], counts = {};\n"
    "    for (var i = 0; i < 2000; i++) {\n"
    "        seed = seed * 16807 % 2147483647;\n"
    "        words.push((seed % 5000).toString(36));\n"
    "    }\n"
    "    words.sort().forEach(function (word) { counts[word] = (counts[word] || 0) + 1; });\n"
    "    total += Object.keys(JSON.parse(JSON.stringify(counts))).length;\n"
    "    total += words.join(' ').replace(/[0-9]+/g, '#').length + size(tree(12));\n"
    "}\n"
    "total;";

int main(int argc, char **argv)
{
    duk_context *context = duk_create_heap_default();
    if (!context)
        return 1;
    duk_push_int(context, argc > 1 ? (int)strtol(argv[1], NULL, 10) : 30);
    duk_put_global_string(context, "rounds");
    int failed = duk_peval_string(context, script);
    puts(duk_safe_to_string(context, -1));
    duk_destroy_heap(context);
    return failed != 0;
}
