"""The base of the tests that boot Debian's arm64 kernel in QEMU, whose ARM driver runs on emulated counters.

A test cross-compiles programs into its folder, which the guest has under the same path. The guest runs shell
commands there and prints the files that they made; the host's hprof then reads the profiles.
"""
import base64
import io
import os
import re
import tarfile
import unittest
from pathlib import Path

import harness
from runtime_case import RuntimeCase

TARGET = "aarch64-linux-gnu"
GUEST = Path(os.environ.get("HPROF_TEST_ARM_GUEST", "")).absolute()

INIT = """#!/bin/sh
/bin/busybox --install -s /bin
mount -t proc proc /proc; mount -t sysfs sysfs /sys; mount -t devtmpfs dev /dev
export PATH=/bin:/opt/hprof/bin
for job in {folder}/*/job; do
    cd "${{job%/job}}"
    : >stopwatch
    chmod 777 . stopwatch
    echo "starting $job after $(cut -d ' ' -f 1 /proc/uptime) s"
    STOPWATCH=$PWD/stopwatch timeout -s KILL 60 sh job >stdout 2>stderr
    echo $? >status
done
cd {folder}
echo RESULTS; tar -c */*.out */stopwatch */stdout */stderr */status 2>/dev/null | gzip | base64; echo END
poweroff -f
"""


class GuestCase(RuntimeCase):
    cpu = "aarch64"
    # Signing by QEMU's own cheap algorithm. Instructions are counted, and each takes 2 cycles at 1 GHz.
    qemu = ["-M", "virt", "-cpu", "max,pauth-impdef=on,sve=off", "-m", "1G", "-icount", "shift=1,sleep=off"]

    def setUp(self):
        if "HPROF_TEST_ARM_GUEST" not in os.environ:
            raise unittest.SkipTest("long: run scripts/build-arm-guest, and set HPROF_TEST_ARM_GUEST=build-arm-guest")
        harness.require("qemu-system-aarch64", "cpio", f"{TARGET}-gcc")

    def cross_compile(self, output, *words, linked=True):
        """`linked` is whether the runtime is linked in."""
        compiler = harness.compiler_for("gcc", [word for word in map(str, words) if not word.startswith("-")])
        folder = GUEST / "root/opt/hprof/lib/hprof"
        runtime = [f"-B{folder}/lib", f"-L{folder}/lib"] if linked else []
        (self.dir / output).parent.mkdir(exist_ok=True)
        self.command(f"{TARGET}-{compiler}", "-g", f"-I{folder}/include", *runtime, *words, "-o", output)
        return self.dir / output

    def boot(self, jobs):
        """Runs each job's commands in the subfolder of its name. That then has stdout, stderr, status and *.out."""
        for name, commands in jobs.items():
            self.write(f"{name}/job", commands + "\n")
        self.dir.chmod(0o755)
        tree = self.dir / ".tree"
        self.write(".tree/init", INIT.format(folder=self.dir)).chmod(0o755)
        self.write(".tree/etc/passwd", f"nobody:x:{harness.NOBODY}:{harness.NOBODY}::/:/bin/sh\n")
        pack = 'mkdir -p ".tree$PWD" && cp -a ./* ".tree$PWD" && for tree; do (cd "$tree" && find . | cpio --quiet -o -H newc); done'
        self.command("sh", "-c", f"({pack}) >.initrd", "sh", GUEST / "root", tree)
        console = self.command("qemu-system-aarch64", *self.qemu, "-nic", "none", "-nographic", "-no-reboot",
                               "-kernel", GUEST / "kernel", "-initrd", ".initrd",
                               "-append", "console=ttyAMA0 quiet loglevel=0 panic=-1", timeout=900).stdout
        results = re.search(r"^RESULTS$(.*)^END$", console, re.M | re.S)
        self.assertTrue(results, f"the guest did not finish:\n{console[-3000:]}")
        tarfile.open(fileobj=io.BytesIO(base64.b64decode(results[1]))).extractall(self.dir)

    def output(self, job, status=0):
        """What a job printed. Its stopwatch becomes the test's."""
        stdout, stderr, ended = ((self.dir / job / name).read_text() for name in ("stdout", "stderr", "status"))
        self.assertEqual(int(ended), status, f"the status of {job}:\n{stdout}{stderr}")
        self.write("stopwatch", (self.dir / job / "stopwatch").read_bytes())
        return stdout

    def profile_of(self, job, status=0):
        self.output(job, status)
        return self.profile(f"{job}/gmon.out")
