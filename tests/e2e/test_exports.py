"""The programs for which the exports are meant read them, and find hprof's own figures."""
import base64
import collections
import csv
import gzip
import io
import json
import os
import re
import shutil
from pathlib import Path
from urllib.parse import unquote
from xml.etree import ElementTree

import harness
from tour_case import SOURCE, TourCase, whole

OWN = ("main", "left", "right", "shared", "even", "odd", "sort", "compare", "worker")
SVG = "{http://www.w3.org/2000/svg}"
UNITS = {"ns": 1e-9, "us": 1e-6, "µs": 1e-6, "ms": 1e-3, "s": 1}
EXPORTS = ("csv", "svg", "dot", "folded", "callgrind", "pprof", "speedscope")
SPEEDSCOPE_LOADER = """
speedscope.loadFileFromBase64("%s", "%s");
setInterval(() => {
    const rows = [...document.querySelectorAll("tr:has(td)")].map((row) => [...row.cells].map((cell) => cell.textContent));
    if (rows.length) console.log("table=" + encodeURIComponent(JSON.stringify(rows)));
}, 100);
"""


def sums(stacks):
    """Self and total by name, from (frames, weight) pairs."""
    own, total = collections.Counter(), collections.Counter()
    for frames, weight in stacks:
        own[frames[-1]] += weight
        total.update(dict.fromkeys(frames, weight))
    return own, total


def read_folded(text):
    return [(stack.split(";"), int(count) / 1e6) for stack, count in (line.rsplit(" ", 1) for line in text.splitlines())]


def read_speedscope(text):
    file = json.loads(text)
    names, (profile,) = [frame["name"] for frame in file["shared"]["frames"]], file["profiles"]
    return [([names[i] for i in stack], ns / 1e9) for stack, ns in zip(profile["samples"], profile["weights"])]


class Consumers(harness.Case):
    def callgrind_annotate(self, path, *options, **more):
        """The first event by function, and under None the program's."""
        harness.require("callgrind_annotate")
        done = self.command("callgrind_annotate", "--threshold=100", "--auto=no", *options, path, **more)
        self.assertEqual(done.stderr, "")
        rows = re.findall(r"(?m)^ *([\d,]+) (?:\(.*?%\))? +(?:\?\?\?|.*?\.[ch]):(.*?)(?: \[[/?[].*\])?$", done.stdout)
        rows.append((re.search(r"([\d,]+) .*PROGRAM TOTALS", done.stdout)[1], None))
        costs = {name: int(cost.replace(",", "")) for cost, name in rows}
        self.assertEqual(len(costs), len(rows), "a function is listed twice")
        return costs

    def pprof(self, path, *options):
        """(flat, cumulative) by function."""
        if not shutil.which("pprof"):
            harness.require("go")
        command = ["pprof"] if shutil.which("pprof") else ["go", "tool", "pprof"]
        done = self.command(*command, "-top", "-nodefraction=0", *options, path, env={"HOME": self.dir})
        self.assertEqual(done.stderr, "")
        rows = re.findall(r"(?m)^ *(\d+)(?:ns)? +\S+% +\S+% +(\d+)(?:ns)? +\S+%  (.*)$", done.stdout)
        return {name: (int(flat), int(cumulative)) for flat, cumulative, name in rows}

    def draw(self, path):
        """The lines of text in each node and edge of Graphviz's drawing."""
        harness.require("dot")
        done = self.command("dot", "-Tsvg", path)
        self.assertEqual(done.stderr, "")
        groups = ElementTree.fromstring(done.stdout).iter(SVG + "g")
        return {
            group.findtext(SVG + "title"): [text.text.strip() for text in group.iter(SVG + "text")]
            for group in groups
            if group.get("class") in ("node", "edge")
        }

    def speedscope(self, path):
        """(self, total) in seconds by function, from the table that speedscope shows in a browser."""
        harness.require("speedscope", "chromium")
        page = Path(shutil.which("speedscope")).resolve().parents[1] / "dist" / "release" / "index.html"
        content = base64.b64encode(path.read_bytes()).decode()
        loader = self.write("load.js", SPEEDSCOPE_LOADER % (path.name, content))
        flags = "--headless --no-sandbox --use-angle=swiftshader --enable-unsafe-swiftshader --window-size=1000,3000"
        flags += " --disable-background-networking --user-data-dir=browser --enable-logging=stderr"
        address = f"{page.as_uri()}#localProfilePath={loader}&view=sandwich"
        browser = self.start(["timeout", "100", "chromium", *flags.split(), address])
        logged = next((found for line in browser.stderr if (found := re.search(r"table=([^\s\"]+)", line))), None)
        self.assertTrue(logged, "speedscope showed no table")
        browser.terminate()
        browser.communicate()

        def seconds(cell):
            value, unit = re.match(r"([\d.]+)(\S+)", cell).groups()
            return float(value) * UNITS[unit]

        return {name: (seconds(own), seconds(total)) for total, own, name in json.loads(unquote(logged[1]))}


class Exports(TourCase, Consumers):
    def export(self, name, *options):
        self.report("-o", name, *options)
        return self.dir / name

    def assert_agree(self, own, total, truth=None, within=1e-6, names=OWN):
        truth = truth or self.truth
        for name in names:
            self.assert_same(own.get(name, 0), truth.function(name)["self_seconds"], f"self of {name}", within)
            self.assert_same(total[name], truth.function(name)["total_seconds"], f"total of {name}", within)

    def test_the_name_of_the_file_picks_the_format(self):
        names = {
            "text": ("r.txt", "report", "r.log"),
            "json": ("r.json",),
            "csv": ("R.CSV",),
            "svg": ("r.svg",),
            "dot": ("r.dot", "r.gv"),
            "folded": ("r.folded",),
            "callgrind": ("r.callgrind", "callgrind.out.12"),
            "pprof": ("r.pprof", "r.pb.gz"),
            "speedscope": ("r.speedscope.json",),
        }
        for format, files in names.items():
            expected = self.report(f"--format={format}", text=False)
            for name in files:
                self.assertEqual(self.export(name).read_bytes(), expected, name)
        self.assertEqual(self.export("x.svg", "--format=csv").read_text(), self.report("--format=csv"))
        self.assertIn("formats are: text", self.hprof("-o", "r.png", *self.inputs, status=2).stderr)
        self.assertFalse((self.dir / "r.png").exists())

    def test_callgrind_annotate_agrees(self):
        path = self.export("callgrind.out")
        own = self.callgrind_annotate(path)
        total = self.callgrind_annotate(path, "--inclusive=yes", cwd=SOURCE.parent)
        self.assert_same(own[None] / 1e9, whole(self.truth))
        self.assert_agree(*({name: ns / 1e9 for name, ns in costs.items()} for costs in (own, total)))
        tree = self.command("callgrind_annotate", "--tree=calling", "--threshold=100", "--auto=no", path).stdout
        for call in (":leaf (1,001x)", ":shared (3x)", ":shared (1x)", ":odd (3x)"):
            self.assertIn(call, tree)

    def test_callgrind_totals_survive_folding(self):
        total = self.callgrind_annotate(self.export("callgrind.out", "--fold"), "--inclusive=yes")
        for name in OWN:
            self.assert_same(total[name] / 1e9, self.truth.function(name)["total_seconds"], name, 1e-6)

    def test_pprof_agrees(self):
        path = self.export("r.pb.gz")
        rows = self.pprof(path, "-unit=ns")
        self.assert_same(sum(flat for flat, _ in rows.values()) / 1e9, whole(self.truth), within=1e-8)
        self.assert_agree(*({name: row[i] / 1e9 for name, row in rows.items()} for i in (0, 1)))
        calls = self.pprof(path, "-sample_index=calls")
        self.assertEqual({name: calls[name][0] for name in OWN}, {name: self.truth.calls(name) for name in OWN})
        samples = self.pprof(path, "-sample_index=samples")
        self.assertEqual(sum(flat for flat, _ in samples.values()), self.truth["samples"])

    def test_dot_draws_the_shares_and_calls(self):
        drawing = self.draw(self.export("r.dot"))
        node = {name: f"n{self.truth.function(name)['id']}" for name in OWN}
        for name in OWN:
            label, total, _, calls = drawing[node[name]]
            self.assertEqual((label, calls.split()[0]), (name, f"{self.truth.calls(name):,}"))
            percent, value, unit = re.fullmatch(r"total ([\d.]+)% \(([\d.]+) (\w+)\)", total).groups()
            truth = self.truth.function(name)
            self.assert_same(float(percent), truth["total_percent"], name, 0.5)
            self.assert_same(float(value) * UNITS[unit], truth["total_seconds"], name, truth["total_seconds"] / 100)
        self.assertEqual(drawing[f"{node['left']}->{node['shared']}"][1], "3 calls")
        self.assertEqual(drawing[f"{node['sort']}->{node['compare']}"][1], "1 call")

    @harness.full_only
    def test_speedscope_agrees(self):
        table = self.speedscope(self.export("r.speedscope.json"))
        self.assert_agree(*({name: row[i] for name, row in table.items()} for i in (0, 1)), within=1e-5)

    def test_stacks_add_up_to_the_report(self):
        self.assert_agree(*sums(read_speedscope(self.report("--format=speedscope"))))
        stacks = read_folded(self.report("--format=folded"))
        self.assert_agree(*sums(stacks), within=1e-6 * len(stacks))
        self.assert_same(sum(seconds for _, seconds in stacks), whole(self.truth), within=1e-6)
        inverted = [(frames[::-1], seconds) for frames, seconds in read_folded(self.report("--format=folded", "--bottom-up"))]
        self.assert_agree(*sums(inverted), within=1e-6 * len(stacks))

    def test_csv_has_the_rows_of_the_json(self):
        rows = list(csv.DictReader(io.StringIO(self.report("--format=csv"))))
        self.assertEqual(len(rows), len(self.truth["functions"]))
        for row, truth in zip(rows, self.truth["functions"]):
            for column, cell in row.items():
                is_text = isinstance(truth[column], str)
                self.assertEqual(cell if is_text else json.loads(cell or "null"), truth[column], column)

    def test_the_flame_graph_is_drawn_to_scale(self):
        for options in ([], ["--bottom-up"]):
            frames = ElementTree.fromstring(self.report("--format=svg", *options)).findall(SVG + "g")
            boxes = collections.defaultdict(list)
            for frame in frames:
                name, figures = frame.findtext(SVG + "title").split("\n")
                box = {key: float(frame.find(SVG + "rect").get(key)) for key in ("x", "y", "width")}
                boxes[name].append({**box, "figures": figures})
            (everything,), (left,) = boxes["all"], boxes["left"][:1]
            if not options:
                self.assert_same(100 * left["width"] / everything["width"], self.truth.function("left")["total_percent"], within=0.2)
                self.assertEqual(sorted(box["figures"].split(", ")[1] for box in boxes["shared"]), ["1 call", "3 calls"])
            self.assertEqual(left["y"] > everything["y"], bool(options))

    def test_every_format_follows_the_narrowing(self):
        options = ("--focus=shared", "--ignore=right")
        truth, names = self.narrowed(*options), ("main", "left", "shared")
        self.assert_agree(*sums(read_speedscope(self.report("--format=speedscope", *options))), truth, names=names)
        self.assert_same(self.callgrind_annotate(self.export("r.callgrind", *options))[None] / 1e9, whole(truth))
        for format in EXPORTS:
            content = self.report(f"--format={format}", *options, text=False)
            content = gzip.decompress(content) if format == "pprof" else content
            self.assertIn(b"left", content, format)
            self.assertNotIn(b"worker", content, format)

    def test_a_classic_file_has_estimated_stacks(self):
        program = self.build(SOURCE, way="glibc")
        self.execute(program)
        truth = self.profile(program)
        self.assertTrue(truth["estimated"])
        own, total = sums(read_speedscope(self.hprof("--format=speedscope", program).stdout))
        self.assert_agree(own, total, truth, names=("left", "right", "shared"))
        self.assert_same(sum(own.values()), whole(truth), within=1e-6)
        for format in ("svg", "dot", "callgrind"):
            self.assertIn("estimated from call counts", self.hprof(f"--format={format}", program).stdout)


class Events(Consumers):
    PROGRAM = """#include <stdlib.h>
#include <time.h>
#include <unistd.h>
volatile long n;
void touch(void) { char *p = malloc(4000 * 4096); for (int i = 0; i < 4000; i++) p[i * 4096] = 1; }
void spin(void) { for (clock_t end = clock() + 40000; n++ % 99999 || clock() < end;); }
void nap(void) { usleep(200000); }
int main(void) { touch(); spin(); nap(); }
"""

    def record(self, *options):
        self.write("events.c", self.PROGRAM)
        self.hprof("run", *options, self.build("events.c", opt="-O0", way="run"))

    def test_every_format_follows_the_event(self):
        self.require_event("page-faults")
        self.record("-e", "page-faults")
        faults = self.profile().function("touch")["events"]["page-faults"]

        def output(*options):
            return self.hprof(*options, "--event=page-faults").stdout

        self.assertEqual(round(sums(read_folded(output("--format=folded")))[0]["touch"] * 1e6), faults)
        self.assertEqual(round(sums(read_speedscope(output("--format=speedscope")))[0]["touch"] * 1e9), faults)
        first = next(csv.DictReader(io.StringIO(output("--format=csv"))))
        self.assertEqual((first["name"], int(first["self_page-faults"])), ("touch", faults))
        for options in (["--format=svg"], ["--format=dot"], ["annotate"]):
            self.assertRegex(output(*options), r"[\d,]+ page-faults")
        self.assertRegex(output("--top-down", "--expand"), rf" {faults:,} +1 .*touch\n")
        output("-o", "r.callgrind"), output("-o", "r.pprof")
        self.assertEqual(self.callgrind_annotate("r.callgrind", "--show=PageFaults")["touch"], faults)
        self.assertEqual(self.pprof("r.pprof")["touch"][0], faults)

    def test_waiting_and_cpus(self):
        self.record("--wall", "--timeline")
        _, total = sums(read_speedscope(self.hprof("--format=speedscope", "--event=wall").stdout))
        self.assertAlmostEqual(total["nap"], self.profile("--event=wall").function("nap")["total_seconds"], delta=1e-6)
        self.assertGreater(total["nap"], 0.1)
        by_cpu = self.profile("--group-by=cpu")
        self.assertAlmostEqual(whole(by_cpu), whole(self.profile()), delta=1e-6)
        spent = {row["name"] for row in self.profile("--group-by=cpu,function")["functions"] if row["self_seconds"]}
        self.assertIn(by_cpu["functions"][0]["name"], [f"CPU {cpu}" for cpu in os.sched_getaffinity(0)])
        self.assertEqual({name for name in spent if "unknown CPU" in name}, set())


class Hostile(Consumers):
    """Names, paths, source lines and arguments that mean something in one format or another."""

    NAMES = (
        b"=cmd|' /C calc'!A0",
        b"</script>&amp;]]>\xef\xbf\xbf",
        b'say "a\\n";-b,c\\',
        b"two\nfn=lines\r 12",
        b"\x1b[2J\x07 caf\xe9 \xc2\x9b",
    )
    ALL = b" ".join(NAMES)

    @classmethod
    def setUpClass(cls):
        recorder = harness.Case()
        cls.addClassCleanup(recorder.doCleanups)
        stand_ins = [bytes([ord("p") + i]) * len(name) for i, name in enumerate(cls.NAMES)]
        comment = cls.ALL.replace(b"\n", b"").replace(b"\r", b"")
        spin = b"void %s(void) { for (clock_t end = clock() + 15000; n++ %% 99999 || clock() < end;) /* %s */; }\n"
        text = b"#include <time.h>\nvolatile long n;\n" + b"".join(spin % (name, comment) for name in stand_ins)
        text += b"int main(void) { %s }\n" % b"".join(name + b"(); " for name in stand_ins)
        # The assembler stumbles on some of these bytes in a path, so the folder is renamed in the same way.
        folder_name = cls.ALL.replace(b"/", b"|")
        plain_folder = b"z" * len(folder_name)
        source = recorder.write(plain_folder.decode() + "/odd.c", text)
        program = recorder.build(source, opt="-O0", output=plain_folder.decode() + "/odd")
        code = program.path.read_bytes()
        for plain, name in zip([*stand_ins, plain_folder], [*cls.NAMES, folder_name]):
            code = code.replace(plain, name)
        program.path.write_bytes(code)
        cls.program = source.parent.rename(recorder.dir / os.fsdecode(folder_name)) / "odd"
        recorder.command(cls.program, os.fsdecode(cls.ALL))
        cls.inputs = [cls.program, recorder.dir / "gmon.out"]
        truth = recorder.profile(*cls.inputs)
        cls.rows = [row for row in truth["functions"] if (row["file"] or "").endswith("odd.c") and row["name"] != "main"]
        cls.names = {row["name"] for row in cls.rows}

    def output(self, *arguments):
        """What hprof writes, which must be UTF-8 with no control character but line and page ends."""
        done = self.hprof(*arguments, *self.inputs, text=False)
        text = done.stdout.decode()
        self.assertNotRegex(text + done.stderr.decode(), r"[\0-\t\v\r-\x1f\x7f-\x9f\uffff]|\\u00[01]", arguments)
        return text

    def file(self, name):
        self.hprof("-o", name, *self.inputs)
        return self.dir / name

    def test_the_names_arrive(self):
        self.assertEqual(len(self.names), len(self.NAMES))
        for name in ("=cmd|' /C calc'!A0", 'say "a\\n";-b,c\\', "two fn=lines  12", "</script>&amp;]]>\ufffd"):
            self.assertIn(name, self.names)

    def test_text_stays_text(self):
        for arguments in (["--all", "--processes"], ["--top-down", "--bottom-up"], ["--group-by=line"]):
            self.assertIn("=cmd|", self.output(*arguments))
        self.assertNotRegex(self.hprof("-b", *self.inputs, text=False).stdout.decode(), r"[\a\r\x1b\x9b]|\nfn=")
        for options in ([], ["--asm"]):
            self.assertIn("/* =cmd|' /C calc'!A0 </script>", self.output("annotate", "--all", *options))
            listed = json.loads(self.output("annotate", "--all", "--format=json", *options))["functions"]
            self.assertLessEqual(self.names, {function["name"] for function in listed})
        self.assertIn("Only stacks with", self.output("--focus=.", "--ignore=" + os.fsdecode(b"\x1b\xe9\nnothing")))

    def test_csv_has_no_formula(self):
        text = self.output("--format=csv")
        rows = list(csv.reader(io.StringIO(text)))
        self.assertEqual({len(row) for row in rows}, {len(rows[0])})
        self.assertEqual(len(rows), len(text.splitlines()))
        self.assertIn("'=cmd|' /C calc'!A0", [row[0] for row in rows])
        for delimiter in ",;":
            cells = [cell for row in csv.reader(io.StringIO(text), delimiter=delimiter) for cell in row]
            self.assertEqual([cell for cell in cells if cell.lstrip().startswith(tuple("=+-@"))], [])

    def test_stacks_keep_their_frames(self):
        for format, read, spelling in (
            ("speedscope", read_speedscope, str),
            ("folded", read_folded, lambda name: name.replace(";", ":").replace(" 12", "_12")),
        ):
            _, total = sums(read(self.output(f"--format={format}")))
            for row in self.rows:
                self.assertAlmostEqual(total[spelling(row["name"])], row["total_seconds"], delta=1e-4)

    def test_svg_has_only_shapes_and_text(self):
        picture = ElementTree.fromstring(self.output("--format=svg"))
        self.assertEqual({part.tag[len(SVG) :] for part in picture.iter()}, {"svg", "g", "title", "rect", "text", "tspan"})
        self.assertLessEqual(self.names, {title.text.split("\n")[0] for title in picture.iter(SVG + "title")})

    def test_dot_draws_each_name_as_it_is(self):
        harness.require("dot")
        self.output("--format=dot")
        layout = json.loads(self.command("dot", "-Tjson", self.file("r.dot")).stdout)
        drawn = [[step["text"] for step in node["_ldraw_"] if step["op"] == "T"] for node in layout["objects"]]
        self.assertEqual({len(lines) for lines in drawn if lines[0] in self.names}, {4})
        self.assertLessEqual(self.names, {lines[0] for lines in drawn})

    def test_callgrind_annotate_finds_each_name(self):
        self.output("--format=callgrind")
        self.assertLessEqual(self.names, set(self.callgrind_annotate(self.file("r.callgrind"))))

    def test_pprof_finds_each_name(self):
        self.assertNotIn(b"\x1b[2J", gzip.decompress(self.file("r.pprof").read_bytes()))
        self.assertLessEqual(self.names, set(self.pprof(self.file("r.pprof"), "-unit=ns")))
