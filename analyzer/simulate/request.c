#include "analyzer/simulate/request.h"
#include "analyzer/util/memory.h"

// Its value is "TOOL D1 LL CALLERS".
#define SIMULATION_VARIABLE "HPROF_SIMULATION"

const struct simulation_request simulation_defaults = {
    SIMULATOR_CALLGRIND,
    CALLERS_BY_SIZE,
    {[CACHE_I1] = {32 << 10, 8, 64}, [CACHE_D1] = {32 << 10, 8, 64}, [CACHE_LL] = {8 << 20, 16, 64}}};

const char *simulator_tool(enum simulator simulator)
{
    return simulator == SIMULATOR_CALLGRIND ? "callgrind" : "cachegrind";
}

bool simulator_parse(const char *tool, enum simulator *out)
{
    for (*out = SIMULATOR_CALLGRIND; *out <= SIMULATOR_CACHEGRIND; ++*out)
        if (strcasecmp(tool, simulator_tool(*out)) == 0)
            return true;
    return false;
}

void simulation_export(const struct simulation_request *request)
{
    if (!request) {
        unsetenv(SIMULATION_VARIABLE);
        return;
    }
    AUTO_FREE char *text = xasprintf("%s %s %s %d", simulator_tool(request->simulator),
                                     cache_option_text(request->caches[CACHE_D1]).text,
                                     cache_option_text(request->caches[CACHE_LL]).text, request->callers);
    setenv(SIMULATION_VARIABLE, text, 1);
}

bool simulation_is_wanted(struct simulation_request *out)
{
    const char *text = getenv(SIMULATION_VARIABLE);
    struct simulation_request request = simulation_defaults;
    char tool[16], first[40], last[40], callers[8];
    if (!text || sscanf(text, "%15s %39s %39s %7s", tool, first, last, callers) != 4 ||
        !simulator_parse(tool, &request.simulator) || !cache_parse(first, &request.caches[CACHE_D1]) ||
        !cache_parse(last, &request.caches[CACHE_LL]))
        return false;
    request.callers = (int)strtol(callers, NULL, 10);
    if (out)
        *out = request;
    return true;
}
