"""One recorded run of programs/views/tour.c, shared by the tests of a class. They compare hprof's formats with each
other and with other programs' readings, so none depends on how the samples fell."""
import harness

SOURCE = harness.PROGRAMS / "views" / "tour.c"


def line_of(comment):
    return next(n for n, text in enumerate(SOURCE.read_text().splitlines(), 1) if text.endswith("// " + comment))


def whole(profile):
    return sum(row["self_seconds"] for row in profile["functions"])


class TourCase(harness.Case):
    @classmethod
    def setUpClass(cls):
        recorder = harness.Case()
        cls.addClassCleanup(recorder.doCleanups)
        cls.program = recorder.build(SOURCE)
        recorder.execute(cls.program)
        cls.inputs = [cls.program, recorder.dir / "gmon.out"]
        cls.truth = recorder.profile(*cls.inputs)

    def report(self, *arguments, **options):
        return self.hprof(*arguments, *self.inputs, **options).stdout

    def narrowed(self, *arguments):
        return self.profile(*arguments, *self.inputs)

    def assert_same(self, measured, truth, what=None, within=1e-9):
        self.assertAlmostEqual(measured, truth, delta=within, msg=what)
