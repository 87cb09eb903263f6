#include "runtime/control/requests.h"
#include "base/buffer.h"
#include "base/snapshot.h"
#include "base/sys.h"
#include "runtime/control/control.h"
#include "runtime/core/guest.h"
#include "runtime/save/save.h"

#include <sys/signalfd.h>

long requests_open(void)
{
    uint64_t mask = signal_bit(SNAPSHOT_SIGNAL);
    return SYS(signalfd4, -1, &mask, sizeof mask, SFD_NONBLOCK);
}

static void serve(unsigned request)
{
    struct buffer name = {0};
    buffer_append_text(&name, SNAPSHOT_ANSWER_PREFIX);
    buffer_append_number(&name, request);
    long answer = name.failed ? -1 : SYS(memfd_create, name.data, 0);
    buffer_free(&name);
    if (answer < 0)
        return;
    if (request & SNAPSHOT_STOP)
        control_record(false);
    // What could not be handed over is not thrown away.
    bool is_safe = !(request & SNAPSHOT_TAKE) || save_to_descriptor(answer) == 0;
    if (request & SNAPSHOT_RESET && is_safe)
        control_reset();
    if (request & SNAPSHOT_START)
        control_record(true);
    SYS(dup3, answer, snapshot_answer_fd(request), 0);
    SYS(close, answer);
}

void requests_serve(long fd)
{
    for (struct signalfd_siginfo info = {0}; SYS(read, fd, &info, sizeof info) == sizeof info;) {
        unsigned request = (unsigned)info.ssi_int;
        if (request & SNAPSHOT_RELEASE)
            SYS(close, snapshot_answer_fd(request));
        else if (request)
            serve(request);
    }
}
