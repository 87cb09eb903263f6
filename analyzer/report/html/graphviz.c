// The call graph's picture. Graphviz is given sizes and numbers only, and the page draws what it places.
#include "analyzer/report/html/parts.h"
#include "analyzer/report/words.h"
#include "analyzer/util/text.h"
#include "analyzer/view/sketch.h"

#include <fcntl.h>
#include <inttypes.h>
#include <spawn.h>
#include <sys/mman.h>
#include <sys/wait.h>

enum { MOST_NODES = 16 };

// The measures are those of web/report/layout.js, in points.
static void describe_graph(const struct view *view, const struct view_sketch *sketch, int fd)
{
    dprintf(fd, "digraph {\nnodesep=0.2; ranksep=0.3\nedge [fontsize=12, arrowsize=0.8]\n"
                "node [shape=box, fixedsize=true, label=\"\", height=0.556]\n");
    ARRAY_EACH (row, sketch->rows) {
        double width = MAX(MIN(words_width(view->rows.items[*row].function->name), 26) * 7.3 + 20, 132);
        dprintf(fd, "%" PRIu32 " [width=%.3f]\n", *row, width / 72);
    }
    ARRAY_EACH (index, sketch->arcs) {
        const struct view_arc *arc = &view->arcs.items[*index];
        dprintf(fd, "%" PRIu32 " -> %" PRIu32 " [weight=%.0f", arc->caller, arc->callee,
                1 + view_percent(view, arc->total_ns) / 10);
        if (arc->calls)
            dprintf(fd, ", label=\"__%s\"", word_count(arc->calls).text);
        dprintf(fd, "]\n");
    }
    dprintf(fd, "}\n");
}

static bool run_dot(int input, int output)
{
    posix_spawn_file_actions_t actions;
    posix_spawn_file_actions_init(&actions);
    posix_spawn_file_actions_adddup2(&actions, input, STDIN_FILENO);
    posix_spawn_file_actions_adddup2(&actions, output, STDOUT_FILENO);
    posix_spawn_file_actions_addopen(&actions, STDERR_FILENO, "/dev/null", O_WRONLY, 0);
    pid_t pid;
    int status;
    bool ok = posix_spawnp(&pid, "dot", &actions, NULL, (char *[]){"dot", "-Tplain", NULL}, environ) == 0 &&
              waitpid(pid, &status, 0) == pid && status == 0;
    posix_spawn_file_actions_destroy(&actions);
    return ok;
}

// NULL if Graphviz is missing or fails.
static char *ask_graphviz(const struct view *view, const struct view_sketch *sketch)
{
    AUTO_CLOSE int input = memfd_create("graph", MFD_CLOEXEC);
    AUTO_CLOSE int output = memfd_create("layout", MFD_CLOEXEC);
    if (input < 0 || output < 0)
        return NULL;
    describe_graph(view, sketch, input);
    off_t size = lseek(input, 0, SEEK_SET) == 0 && run_dot(input, output) ? lseek(output, 0, SEEK_END) : 0;
    if (size <= 0)
        return NULL;
    AUTO_FREE char *layout = xcalloc(size + 1, 1);
    bool is_whole = pread(output, layout, size, 0) == size && strstr(layout, "\nstop\n");
    return is_whole ? text_clean_lines(layout) : NULL;
}

void part_sketch(const struct view *view, json *data)
{
    struct view_sketch sketch = view_sketch_create(view, MOST_NODES);
    AUTO_FREE char *layout = sketch.arcs.count ? ask_graphviz(view, &sketch) : NULL;
    json *object = page_list(data, "sketch");
    json_add(object, "rows", page_indexes(sketch.rows.items, sketch.rows.count));
    json_add(object, "arcs", page_indexes(sketch.arcs.items, sketch.arcs.count));
    json_add(object, "graphviz", json_text(layout));
    view_sketch_free(&sketch);
}
