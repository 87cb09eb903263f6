"""Writes the profile of a run that never happened, in the format of hprof(5), so that its answers are exact.

    run = Run()
    main = run.thread("main")
    main.work("main;prepare", ms=100).wait("main;pthread_join", ms=50)
    path.write_bytes(run.encode())
"""
import struct
import zlib

MS = 1000000
PID = 1000
# Functions that start with these belong to a library. Every other is the program's.
LIBRARIES = {"pthread_": "libc.so.6", "read": "libc.so.6", "GOMP_": "libgomp.so.1", "MPI_": "libmpi.so.40"}
MODULES = ["/none/prog", *(f"/usr/lib/none/{name}" for name in sorted(set(LIBRARIES.values())))]
RUNNING, BLOCKED, QUEUED = range(3)  # As in the timeline's field for the event.
FUNCTION_SIZE = 0x100


def varint(number):
    low, rest = number & 127, number >> 7
    return bytes([low | 128]) + varint(rest) if rest else bytes([low])


def field(value):
    if isinstance(value, tuple):
        return b"".join(map(varint, value))
    return varint(len(value.encode())) + value.encode() if isinstance(value, str) else varint(value)


def carrier(kind, payload):
    return struct.pack("<BQ12s", 1, 2**64 - kind, payload)


def chunk(kind, rows):
    if not rows:
        return b""
    data = varint(len(rows)) + varint(len(rows[0])) + b"".join(field(value) for row in rows for value in row)
    head = carrier(2, struct.pack("<BBBBII", kind, 1, 0, 0, len(data), zlib.crc32(data)))
    return head + b"".join(carrier(1, data[at : at + 12]) for at in range(0, len(data), 12))


class Thread:
    def __init__(self, process, routine, start_ms):
        self.process, self.routine, self.row = process, routine, len(process.threads)
        self.start = self.now = round(start_ms * MS)
        self.cpu = 0

    def step(self, state, stack, ms):
        ns, node = round(ms * MS), self.process.node(stack)
        self.process.moments.append((self.row, self.process.pid + self.row, 0, state, node, self.now + (0 if state else ns), ns))
        self.now += ns
        self.cpu += 0 if state else ns
        return self

    def work(self, stack, ms, calls=0):
        """Samples come every millisecond. The calls are those of the innermost function."""
        if calls:
            *callers, callee = stack.split(";")
            site = self.process.address(callers[-1], 9) if callers else (0, 0)
            self.process.arcs.append((self.row, site, self.process.address(callee, 4), (0, 0), calls))
        while ms > 1e-9:
            self.step(RUNNING, stack, min(ms, 1))
            ms -= 1
        return self

    def wait(self, stack, ms):
        return self.step(BLOCKED, stack, ms) if ms else self

    def queue(self, ms):
        return self.step(QUEUED, "", ms)


class Process:
    def __init__(self, functions, rank):
        self.functions, self.rank, self.pid = functions, rank, PID * (2 + rank)
        self.threads, self.moments, self.arcs, self.nodes, self.leaves = [], [], [], {}, {"": 0}

    def address(self, name, offset):
        library = next((file for prefix, file in LIBRARIES.items() if name.startswith(prefix)), "prog")
        module = 1 + next(i for i, path in enumerate(MODULES) if path.endswith(library))
        return module, self.functions.setdefault(name, FUNCTION_SIZE * (1 + len(self.functions))) + offset

    def node(self, stack):
        if stack not in self.leaves:
            node, names = 0, stack.split(";")
            for depth, name in enumerate(names, 1):
                is_leaf = depth == len(names)
                node = self.nodes.setdefault((node, int(is_leaf), self.address(name, 9 - is_leaf)), len(self.nodes) + 1)
            self.leaves[stack] = node
        return self.leaves[stack]

    def encode(self, elapsed):
        sums = {}
        for row, _, _, state, node, _, ns in self.moments:
            count, total = sums.get((state, row, node), (0, 0))
            sums[state, row, node] = count + 1, total + ns
        threads = [("prog", self.address(each.routine, 0), self.pid + each.row, 1, 2, each.start, each.now - each.start, each.cpu, 0, 0)
                   for each in self.threads]
        cpu = sum(each.cpu for each in self.threads)
        line_of = {name: start // FUNCTION_SIZE for name, start in self.functions.items() if self.address(name, 0)[0] == 1}
        tables = [
            (1, [(path, f"id{path}", int(path == MODULES[0])) for path in MODULES]),
            (2, [("prog\0", "host", self.pid, 0, self.rank + 1, 10**18, elapsed, cpu, 0, 0, 0, 0, 1, 0, 0, 0, 0, 0)]),
            (3, threads),
            (4, self.arcs),
            (5, [(number - parent, kind, address) for (parent, kind, address), number in self.nodes.items()]),
            (6, [(row, node, *sum_, 0) for (state, row, node), sum_ in sums.items() if state == RUNNING]),
            (7, [(self.address(name, 0), FUNCTION_SIZE, name, 1) for name in self.functions]),
            (10, [("waiting", "", flags, 0, 0, 0, 0, 0) for flags in (2, 4)]),
            (11, [(row, node, state - 1, *sum_) for (state, row, node), sum_ in sums.items() if state != RUNNING]),
            (12, self.moments),
            (8, [(self.address(name, 8), name, "prog.c", 10 * line + 1, "prog.c", 10 * line) for name, line in line_of.items()]),
        ]
        body = b"".join(chunk(*table) for table in tables)
        return carrier(3, struct.pack("<QI", self.pid, len(body))) + body


class Run:
    def __init__(self, functions=()):
        """Runs that are to be compared must name the same functions, which then have the same addresses and lines."""
        self.functions = {name: FUNCTION_SIZE * number for number, name in enumerate(functions, 1)}
        self.processes = {}

    def thread(self, routine, start_ms=0, rank=-1):
        """The first of a process is its main thread."""
        process = self.processes.setdefault(rank, Process(self.functions, rank))
        process.threads.append(Thread(process, routine, start_ms))
        return process.threads[-1]

    def encode(self):
        elapsed = max(thread.now for process in self.processes.values() for thread in process.threads)
        return b"gmon\1\0\0\0hp\10\0" + struct.pack("<Q", 1) + b"".join(process.encode(elapsed) for process in self.processes.values())


FUNCTIONS = "main worker prepare shade update tally load setup".split()
WORK_MS = 2560  # 40 ms, one period of the analysis, for each of 64 threads.


def team(threads, body, serial_ms=0):
    """main runs `prepare`, then starts the threads and joins them."""
    run = Run(FUNCTIONS)
    main = run.thread("main").work("main;prepare", serial_ms, calls=1)
    workers = [run.thread("worker", serial_ms) for _ in range(threads)]
    for index, worker in enumerate(workers):
        body(worker, index, threads)
    main.wait("main;pthread_join", (max(worker.now for worker in workers) - main.now) / 1e6)
    return run


def evenly(worker, index, threads):
    worker.work("worker;shade", WORK_MS / threads, calls=WORK_MS // threads)
