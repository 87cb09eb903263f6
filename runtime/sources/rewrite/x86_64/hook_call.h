// hook_call.h: the kinds of call that hook_call.c tells apart and stub.c writes code for.
#pragma once

enum {
    CALLS_MCOUNT,
    CALLS_FENTRY,
    CALLS_NESTED_FENTRY, // The static chain has been pushed.
    CALLS_ENTER,
};

enum { CALL_RELATIVE = 0xe8, JUMP_RELATIVE = 0xe9 };
