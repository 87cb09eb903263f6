"""How long reports take: on Duktape, on large generated programs, on many ranks, and beside GNU gprof."""
import random
import re
import shutil

from harness import Bench, Command, Unit, Usage, megabytes, seconds
from workloads import WORKLOADS

UNIT_SIZE = 2_000
RANKS = 1_000
MOST_ROUNDS = 3
NO_SIZES = "-g0, no sizes"  # As in much handwritten assembly. gprof -l then searches all symbols for every byte.


def unit_source() -> str:
    """Functions that each call two others here and one in the next unit, and a caller of all: four arcs each."""
    choose = random.Random(1)
    lines = ["extern volatile long sink;", *(f"void THIS_{i}(int), NEXT_{i}(int);" for i in range(UNIT_SIZE))]
    for i in range(UNIT_SIZE):
        # The arithmetic also makes room: glibc sizes its table of arcs by the size of the code.
        lines += [f"void THIS_{i}(int depth)", "{", f"    for (int i = 0; i < {choose.randrange(200)}; i++)"]
        lines += ["        sink = sink * 31 + i + (sink >> 3);", "    if (depth == 0)", "        return;"]
        # Calls go forward but for the last few, since one huge cycle would take gprof most of a minute.
        callees = zip(("THIS", "THIS", "NEXT"), choose.sample(range(min(i + 1, UNIT_SIZE - 4), UNIT_SIZE), 3))
        lines += [*(f"    {unit}_{callee}(depth - 1);" for unit, callee in callees), "}"]
    lines += ["void THIS_all(void)", "{", *(f"    THIS_{i}(2);" for i in range(UNIT_SIZE)), "}", ""]
    return "\n".join(lines)


def generated_units(bench: Bench, functions: int, kind: str) -> list[Unit]:
    """Compiling 200,000 functions takes minutes, so one unit is compiled, and its assembly renamed for the rest."""
    (bench.objects / "THIS_.c").write_text(unit_source())
    assembly = bench.output([*bench.cc, "-O0", kind.split(",")[0], "-pg", "-S", "-o", "-", bench.objects / "THIS_.c"])
    if kind == NO_SIZES:
        assembly = re.sub(r"\t\.size\t.*\n", "", assembly)
    names = [f"u{number}_" for number in range(functions // UNIT_SIZE)]
    texts = {f"{name}.s": assembly.replace("THIS_", name).replace("NEXT_", following)
             for name, following in zip(names, names[1:] + names[:1])}
    texts["main.c"] = "".join(["volatile long sink;\n", *(f"void {name}all(void);\n" for name in names),
                               "int main(void)\n{\n", *(f"    {name}all();\n" for name in names), "}\n"])
    for name, text in texts.items():
        (bench.folder / name).write_text(text)
    return [Unit(bench.folder / name, ("-pg",)) for name in texts]


def record_generated(bench: Bench, functions: int, kind: str, with_hprof: bool) -> Command:
    """Returns the program and its profile."""
    program = bench.link(f"generated{functions}", generated_units(bench, functions, kind), with_hprof)
    bench.output([program])
    return [program, (bench.folder / "gmon.out").rename(bench.folder / f"{program}.out")]


def row(what: str, usages: list[Usage]) -> list[str]:
    return [what, f"{seconds(usages):.3f} s", f"{megabytes(usages):.0f} MB"]


def duktape(bench: Bench, rows: list[list[str]]) -> None:
    for name in ("duktape-O0", "duktape-O2"):
        program = bench.link("linked", WORKLOADS[name].units("-pg"), with_hprof=True)
        bench.output([program, WORKLOADS[name].argument])
        (usages,) = bench.take_turns([bench.hprof, program])
        rows.append(row(name, usages))


def ranks(bench: Bench, rows: list[list[str]]) -> None:
    for rank in range(RANKS):
        bench.output(["env", f"SLURM_PROCID={rank}", "./linked", "1"])
    files = [f"gmon.out.{rank}" for rank in range(RANKS)]
    commands = ([str(bench.hprof), "./linked", *files[:count]] for count in (RANKS // 10, RANKS))
    few, many = bench.take_turns(*commands, rounds=min(bench.rounds, MOST_ROUNDS))
    rows += [row(f"{RANKS // 10} ranks of duktape-O2", few), row(f"{RANKS:,} ranks of duktape-O2", many)]


def growth(bench: Bench, rows: list[list[str]]) -> None:
    sizes = (20_000, 200_000)
    commands = [[bench.hprof, *record_generated(bench, size, "-g", with_hprof=True)] for size in sizes]
    small, large = bench.take_turns(*commands, rounds=min(bench.rounds, MOST_ROUNDS))
    rows += [row(f"{size:,} functions", usages) for size, usages in zip(sizes, (small, large))]


def run(bench: Bench) -> None:
    rows: list[list[str]] = []
    has_duktape = WORKLOADS["duktape-O2"].is_here(bench)
    for part in [duktape, ranks] * has_duktape + [growth]:
        part(bench, rows)
    bench.table(["Default report on", "Time", "Memory"], rows)


def beside_gprof(bench: Bench) -> None:
    if not shutil.which("gprof"):
        bench.say("Skipped, because there is no gprof.")
        return
    rows = []
    ours: Command = [bench.hprof, "-b"]
    theirs: Command = ["gprof", "-b"]
    for kind in ("-g", "-g0"):
        files = record_generated(bench, 20_000, kind, with_hprof=False)
        plain, lines, gprof = bench.take_turns([*ours, *files], [*ours, "-l", *files], [*theirs, *files],
                                               rounds=min(bench.rounds, MOST_ROUNDS))
        rows.append([f"-b, 20,000 functions, {kind}", f"{seconds(plain):.3f} s", f"{seconds(gprof):.3f} s"])
        rows.append([f"-b -l, 20,000 functions, {kind}", f"{seconds(lines):.3f} s", ""])
    for kind in ("-g", "-g0", NO_SIZES):
        files = record_generated(bench, 2_000, kind, with_hprof=False)
        lines, gprof = bench.take_turns([*ours, "-l", *files], [*theirs, "-l", *files], rounds=1)
        rows.append([f"-b -l, 2,000 functions, {kind}", f"{seconds(lines):.3f} s", f"{seconds(gprof):.3f} s"])
    bench.table(["Report on a classic file", "hprof", "gprof"], rows)
