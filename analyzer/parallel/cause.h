// cause.h: the reasons for which p threads are not p times as fast as one.
#pragma once

enum loss_cause {
    LOSS_SERIAL,
    LOSS_IMBALANCE,
    LOSS_LOCK,
    LOSS_SPINNING,
    LOSS_COMMUNICATION,
    LOSS_MORE_WORK,
    LOSS_SLOWER_WORK,
    LOSS_NO_CPU,
    LOSS_OTHER,
    LOSS_CAUSES
};

// As JSON has it.
static inline const char *loss_cause_name(enum loss_cause cause)
{
    static const char *const names[] = {"serial",    "imbalance",   "lock",   "spinning", "communication",
                                        "more-work", "slower-work", "no-cpu", "other"};
    return names[cause];
}
