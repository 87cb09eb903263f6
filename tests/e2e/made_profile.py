"""Writes profiles with chosen contents, as man/hprof.5 describes them, for tests that must not depend on a clock.

Their program does not exist, so every name comes from the file.
"""
import itertools
import struct
import zlib

COUNTED, SIMULATED, NO_CALLERS = 16, 32, 64
FUNCTIONS = ("main", "left", "right", "leaf")
SIZE = 0x100
SEGMENT, HEAD, DATA = 2**64 - 3, 2**64 - 2, 2**64 - 1
MS = 1_000_000
keys = itertools.count(1)


def encoded(field):
    if isinstance(field, tuple):  # An address.
        return b"".join(map(encoded, field))
    if isinstance(field, str):
        return encoded(len(field)) + field.encode()
    return bytes([field]) if field < 0x80 else bytes([field & 0x7F | 0x80]) + encoded(field >> 7)


def carrier(mark, payload):
    return struct.pack("<BQ12s", 1, mark, payload)


def chunk(kind, rows):
    if not rows:
        return b""
    data = encoded((len(rows), len(rows[0]))) + b"".join(encoded(field) for row in rows for field in row)
    head = carrier(HEAD, struct.pack("<BBHII", kind, 1, 0, len(data), zlib.crc32(data)))
    return head + b"".join(carrier(DATA, data[at : at + 12]) for at in range(0, len(data), 12))


def inside(function, offset=0x20):
    return 1, 0x1000 * (1 + FUNCTIONS.index(function)) + offset


def made_profile(events=(), calls=(), cpu_ms=200):
    """One run. `events` holds (name, flags, {"main;leaf": amount}), and `calls` (caller, callee, count)."""
    nodes, key = [], next(keys)

    def node_of(stack):
        frames = stack.split(";")
        for depth, function in enumerate(frames):
            nodes.append([1 if depth else len(nodes) + 1, int(depth + 1 == len(frames)), inside(function)])
        return len(nodes)

    samples = [[0, node_of("main"), cpu_ms, cpu_ms * MS, 0]]
    counts = [[0, node_of(stack), number, 0 if flags else amount, amount]
              for number, (_, flags, stacks) in enumerate(events) for stack, amount in stacks.items()]
    times = [key * 10**9, cpu_ms * MS, cpu_ms * MS]
    body = b"".join(itertools.starmap(chunk, [
        (1, [["/nonexistent/prog", "build id", 1]]),
        (2, [["prog\0", "host", 40, 0, 0, *times, 0, 0, 0, 0, 1, 0, 0, 0, 0, 0]]),
        (3, [["prog", (0, 0), 40, 1, 2, *times, 0, 0]]),
        (4, [[0, inside(caller), inside(callee, 0x10), (0, 0), count] for caller, callee, count in calls]),
        (5, nodes),
        (6, samples),
        (7, [[inside(function, 0), SIZE, function, 1] for function in FUNCTIONS]),
        (10, [[name, "", flags, 1, 0, 0, 0, 0] for name, flags, _ in events]),
        (11, counts),
    ]))
    return b"gmon\1\0\0\0hp\10\0" + struct.pack("<Q", key) + carrier(SEGMENT, struct.pack("<QI", key, len(body))) + body
