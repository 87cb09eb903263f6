"""Data flows one way: file, addresses, names, profile, view, report. The #include lines must show it."""
import re
import unittest

from harness import ROOT

ANALYZER_BASE = ["base", "analyzer/util"]
RUNTIME_BASE = ["base", "compiler_rt", "runtime/hprof.h", *(f"gmon/{name}.h" for name in ("format", "file", "write", "histogram"))]
ROOMS = ["core", "unwind", "store", "sources", "save", "control", "entry"]
LAYERS = ("base", "gmon", "compiler_rt", "runtime", "valgrind", "analyzer")
# What each folder may include besides its own files, from the bottom up. An entry that ends in .h is that header alone.
MAY_INCLUDE = {
    "base": [],
    "gmon": ["base"],
    "compiler_rt": ["base"],
    "runtime/hprof.h": [],
    **{
        f"runtime/{room}": [*RUNTIME_BASE, *(f"runtime/{lower}" for lower in ROOMS[:index])]
        for index, room in enumerate(ROOMS)
    },
    "valgrind": [],
    "analyzer/util": ["base", "gmon/files.h"],
    "analyzer/symbols": [*ANALYZER_BASE, "gmon", "compiler_rt/block_table.h"],
    "analyzer/observe": [*ANALYZER_BASE, "gmon/write.h", "runtime/store/store.h", "runtime/save/file.h", "runtime/save/segment.h"],
    "analyzer/grind": ANALYZER_BASE,
    "analyzer/simulate": [*ANALYZER_BASE, "gmon", "valgrind", "analyzer/symbols", "analyzer/grind"],
    "analyzer/record": [
        *ANALYZER_BASE, "gmon", "valgrind", "analyzer/symbols", "analyzer/simulate", "analyzer/observe/observer.h"
    ],
    "analyzer/instrument": [
        *ANALYZER_BASE, "gmon/files.h", "compiler_rt/block_table.h", "analyzer/symbols/operation.h", "analyzer/record"
    ],
    "analyzer/profile": [*ANALYZER_BASE, "gmon", "analyzer/symbols", "analyzer/grind"],
    "analyzer/view": [*ANALYZER_BASE, *(f"analyzer/profile/{name}.h" for name in ("profile", "noise", "tree", "machine_code"))],
    "analyzer/compare": [*ANALYZER_BASE, "analyzer/view/view.h", "analyzer/view/misses.h", "analyzer/profile/noise.h"],
    "analyzer/parallel": [*ANALYZER_BASE, "analyzer/profile/profile.h", "analyzer/view/view.h", "analyzer/view/lanes.h"],
    "analyzer/grade": [*ANALYZER_BASE, "analyzer/compare", "analyzer/parallel/contention.h", "analyzer/view/view.h", "analyzer/profile/metric.h", "analyzer/symbols/names.h"],
    "analyzer/doctor": [*ANALYZER_BASE, "gmon", "analyzer/record", "analyzer/simulate/request.h", "analyzer/symbols"],
    "analyzer/report": [
        *ANALYZER_BASE,
        "analyzer/compare",
        "analyzer/parallel",
        "analyzer/grade",
        "analyzer/doctor",
        "analyzer/profile/metric.h",
        *(f"analyzer/view/{name}.h" for name in ("view", "tree", "listing", "sketch", "waits", "annotation", "library_calls")),
        "analyzer/view/heap.h",
        "analyzer/view/loops.h",
        "analyzer/view/misses.h",
    ],
    "analyzer/gprof": [
        *ANALYZER_BASE,
        "gmon",
        "analyzer/symbols",
        "analyzer/profile/profile.h",
        "analyzer/profile/tree.h",
        "analyzer/grind/file.h",
        "analyzer/profile/load_address.h",
        "analyzer/profile/mismatch.h",
        "analyzer/view/view.h",
    ],
    "analyzer/watch": [*ANALYZER_BASE, "gmon/files.h", "analyzer/record"],
    "analyzer/attach": [
        *ANALYZER_BASE,
        "gmon",
        "analyzer/record/locations.h",
        "analyzer/record/outside.h",
        "analyzer/watch",
        "runtime/core",
        "runtime/unwind",
    ],
    "analyzer/top": [
        *ANALYZER_BASE,
        "gmon/encode.h",
        "analyzer/attach/attach.h",
        "analyzer/observe/observer.h",
        "analyzer/record",
        "analyzer/profile/profile.h",
        "analyzer/view",
        "analyzer/report/words.h",
    ],
    "analyzer/stat": [
        *ANALYZER_BASE,
        "analyzer/watch",
        "analyzer/profile/profile.h",
        *(f"analyzer/report/{name}.h" for name in ("words", "json_writer", "simulated")),
    ],
    "analyzer/cli": ["base", "gmon", "analyzer"],
}
# The folders that may use each library.
LIBRARY_USERS = {
    r"bfd\.h|dis-asm\.h|elfutils/.*|dwarf\.h|Zydis/.*": ["analyzer/symbols"],
    r"libelf\.h|gelf\.h": ["analyzer/symbols", "analyzer/instrument"],
    r"json-c/.*": ["analyzer/report"],
    r"curses\.h": ["analyzer/top"],
    r"zlib\.h": ["gmon", "analyzer"],
}


def is_under(path, entries):
    return any(path == entry or path.startswith(entry + "/") for entry in entries)


def includes(opening):
    """Each (source, header) for #include lines that start with this quote or bracket."""
    for top in LAYERS:
        for path in sorted((ROOT / top).rglob("*.[chS]")):
            for header in re.findall(rf'^\s*#\s*include\s*{opening}([^">]+)', path.read_text(), re.M):
                yield path.relative_to(ROOT).as_posix(), header


class Layering(unittest.TestCase):
    def test_each_folder_includes_only_those_before_it(self):
        pairs = list(includes('"'))
        self.assertIn(("analyzer/view/view.h", "analyzer/profile/profile.h"), pairs)
        faults = [
            f"{source} includes {header}"
            for source, header in pairs
            if not any(
                is_under(source, [folder]) and is_under(header, [folder, *allowed])
                for folder, allowed in MAY_INCLUDE.items()
            )
        ]
        self.assertEqual(faults, [])

    def test_the_rules_allow_no_cycle(self):
        folders = list(MAY_INCLUDE)
        self.assertEqual(folders.pop(), "analyzer/cli")
        for index, folder in enumerate(folders):
            self.assertEqual([entry for entry in MAY_INCLUDE[folder] if not is_under(entry, folders[:index])], [], folder)

    def test_no_source_has_600_lines(self):
        sources = [path for top in LAYERS for path in (ROOT / top).rglob("*.[chS]")]
        self.assertEqual([path.name for path in sources if path.read_text().count("\n") >= 600], [])

    def test_each_library_stays_in_its_folder(self):
        pairs = list(includes("<"))
        self.assertIn(("analyzer/report/json_writer.h", "json-c/json.h"), pairs)
        faults = [
            f"{source} includes {header}"
            for source, header in pairs
            for pattern, users in LIBRARY_USERS.items()
            if re.fullmatch(pattern, header) and not is_under(source, users)
        ]
        self.assertEqual(faults, [])
