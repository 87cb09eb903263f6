// What the columns mean; -b leaves it out. No line starts with a digit, a bracket or a hyphen, so that
// scripts never take one for a row.
#include "analyzer/gprof/print.h"

void gprof_explain_flat(FILE *out, const struct gprof_table *table)
{
    fputs("\n"
          " % time       The function's own share of the time in this table.\n"
          " cumulative   The self time of this row and of all the rows above it.\n"
          " self         Time in the function's own code. Rows are ordered by it.\n"
          " calls        How often it was called, not counting calls from itself.\n"
          "              Blank if it was compiled without -pg, inlined, or called only\n"
          "              from code that is not profiled.\n"
          " self/call    Its self time divided by its calls.\n"
          " total/call   The same, with the time of everything that it called.\n"
          "\n"
          " Calls are counted. Times come from samples: one that rests on n samples is\n"
          " uncertain by about the square root of n, so run for longer to trust a small one.\n",
          out);
    if (!table->measured)
        fputs(" Only the executable's own code was sampled. Time in shared libraries and in\n"
              " the kernel is missing from this table.\n",
              out);
}

void gprof_explain_graph(FILE *out, const struct gprof_table *table)
{
    fputs("\n"
          " Each entry is about one function, on the line that starts with its index\n"
          " number. Its callers stand above that line and its callees below.\n"
          "\n"
          " On the function's own line:\n"
          "   % time     Its share of the time, with everything that it called.\n"
          "   self       Time in its own code.\n"
          "   children   Time in the functions that it called, and in theirs.\n"
          "   called     Calls from other functions; after a +, calls from itself.\n"
          "\n"
          " On a caller's or a callee's line, which stands for the calls between the two:\n"
          "   self       The part of the called function's self time due to these calls.\n"
          "   children   The same part of its children's time.\n"
          "   called     These calls / all calls to that function from others.\n"
          "\n"
          " <spontaneous> means that no caller is known. An index number in round brackets\n"
          " belongs to a function whose entry was left out.\n"
          "\n"
          " Functions that call each other in a ring form a cycle, which has an entry \"as a\n"
          " whole\": calls from outside + calls within, and then its members. A call into a\n"
          " cycle shows the time of the whole cycle; a call within one shows only a count.\n"
          "\n",
          out);
    if (table->measured)
        fputs(" These times were measured: each sample recorded who had called whom. Compare\n"
              " them with --estimate, which takes all calls of a function to cost the same.\n",
              out);
    else
        fputs(" Only self times were measured. The others are estimates that take all calls of\n"
              " a function to cost the same, so a caller that makes many cheap calls is blamed\n"
              " for another's few costly ones. A profile from hprof's runtime measures them.\n",
              out);
}
