// layout.h: where the assembly hooks find the fields of the arc table and of a stub. The C code checks these.
#pragma once

#define ARCS_STATE_ON 1 // Below it is ARCS_OFF, and above it ARCS_ASK.

#define ARC_TABLE_MASK 0
#define ARC_TABLE_ENTRIES 32
#define ARC_HOOK 0
#define ARC_SITE 8
#define ARC_COUNT 16
#define ARC_SIZE 32
#define ARC_HASH_FACTOR 0x61c88647
#define ARC_HASH_SHIFT 19

#define STUB_SIZE 128 // And its alignment.
#define STUB_HOOK 96
