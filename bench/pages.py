"""How large the HTML report is, and how quickly Chromium opens it and answers."""
import json
import shutil
import statistics

from analyzer import record_generated
from harness import HERE, Bench, Command
from workloads import WORKLOADS

WEB = HERE.parent / "web"
STEPS = ("open", "search", "sort", "select", "invert")


def run(bench: Bench) -> None:
    if not (shutil.which("chromium") and shutil.which("node") and (WEB / "node_modules").exists()):
        bench.say("Skipped: this needs chromium, node and `npm ci --prefix web`.")
        return
    profiles: dict[str, Command] = {"20,000 functions": record_generated(bench, 20_000, "-g", with_hprof=True)}
    duktape = WORKLOADS["duktape-O0"]
    if duktape.is_here(bench):
        program = bench.link("linked", duktape.units("-pg"), with_hprof=True)
        bench.output([program, duktape.argument])
        profiles["duktape-O0"] = [program]

    rows: list[list[str]] = []
    for name, operands in profiles.items():
        bench.output([bench.hprof, "-o", "page.html", *operands])
        rounds = json.loads(bench.output(["node", WEB / "tests/timing.js", "page.html", str(bench.rounds)]))
        times = [statistics.median(each[step] for each in rounds) for step in STEPS]
        rows.append([name, f"{(bench.folder / 'page.html').stat().st_size / 1e6:.2f} MB", *(f"{ms:.0f} ms" for ms in times)])
    bench.table(["Page", "Size", *map(str.capitalize, STEPS)], rows)
