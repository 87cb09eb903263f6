"""hprof scale, on textbook algorithms."""
import csv
import io
import json

import harness


class Scale(harness.Case):
    opt = "-O0"

    def setUp(self):
        self.program = self.build("compare/growth.c", way="run")

    def scale(self, options, *command, **more):
        return self.hprof("scale", *options.split(), "--", *command, **more)

    def fits(self, options, *command):
        result = json.loads(self.scale(f"--format=json {options}", *command).stdout)
        return result, {row["name"]: row for row in result["functions"]}

    def test_sorts_and_searches_are_told_apart_by_their_calls(self):
        result, rows = self.fits("--sizes 4000,1e3,500,2000 -r 2 --predict 1e7", self.program, "sorts", "{n}")
        self.assertEqual((result["sizes"], result["runs"]), ([500, 1000, 2000, 4000], [2] * 4))
        models = {"insertion_less": "n^2", "merge_less": "n log n", "search_less": "log n", "merge_sort": "n", "main": "1"}
        self.assertEqual({name: rows[name]["calls_model"] for name in models}, models)
        self.assertEqual([name for name in models if rows[name]["calls"]["rivals"]], [])
        self.assertEqual(rows["merge_sort"]["calls"]["values"], [999, 1999, 3999, 7999])
        self.assertIn(result["prediction"]["dominant"], ("insertion_sort", "insertion_less"))

    def test_fibonacci_is_exponential_with_the_golden_ratio(self):
        for sizes in "20,22,24,26", "4,8,16,24":
            fit = self.fits(f"--sizes {sizes} -r 1", self.program, "fibonacci", "{n}")[1]["fibonacci"]["calls"]
            self.assertEqual((fit["model"], fit["rivals"]), ("2^n", []))
            self.assertAlmostEqual(fit["base"], 1.618, delta=0.01)

    def test_time_is_fitted_without_counts(self):
        self.write("square.c", f"""
            #include "{harness.PROGRAMS}/runtime/workload.h"
            DISTINCT void square(double n) {{ WORK(n * n * 2); }}
            DISTINCT void fixed(void) {{ WORK(30); }}
            int main(int argc, char **argv) {{ square(atof(argv[1])); fixed(); return puts("noise") < 0; }}""")
        program = self.build("square.c", way="run", hooks=())
        result, rows = self.fits("--sizes 2,4,8 -r 2 --predict 100", program, "{n}")
        self.assertEqual([(rows[name]["calls_model"], rows[name]["time_model"]) for name in ("square", "fixed")],
                         [(None, "n^2"), (None, "1")])
        self.assertEqual(result["prediction"]["dominant"], "square")

    def test_a_function_between_two_models_is_not_predicted_flat(self):
        self.write("steep.c", """
            #include <math.h>
            #include <stdlib.h>
            void steep(long n) { for (volatile long i = 0, end = n * sqrt(n) * 60; i < end; i++); }
            void level(long n) { for (volatile long i = 0; i < n * 1500; i++); }
            int main(int argc, char **argv) { steep(atol(argv[1])); level(atol(argv[1])); }""")
        result, rows = self.fits("--sizes 200,800,3200 -r 3 --predict 1e7", self.build("steep.c", way="run", flags=["-lm"]), "{n}")
        fit = rows["steep"]["seconds"]
        if fit["predicted"] is None:
            self.assertIn(result["prediction"]["dominant"], (None, "level"))
            self.assertEqual(result["prediction"]["contender"], result["prediction"]["dominant"] and "steep")
        else:
            self.assertGreater(fit["predicted"], 100 * fit["values"][-1])

    def test_text_has_a_plot_and_csv_a_row_for_each_function(self):
        command = "sh", "-c", '"$0" sorts $(echo {n})', self.program
        text = self.scale("--sizes 100,200,400,800 -r 1 --predict 1e9", *command).stdout
        self.assertRegex(text, r"\nA insertion_less .* n\^2\n")
        self.assertRegex(text, r"\|.* A\n(.*\n)* +\+-+\n")
        self.assertIn("At n = 1,000,000,000, insertion_", text)
        self.assertEqual([line for line in text.splitlines() if len(line) > 100], [])
        table = csv.DictReader(io.StringIO(self.scale("--sizes 100,200,400 -r 1 --format=csv", *command).stdout))
        row = next(row for row in table if row["name"] == "merge_sort")
        self.assertEqual((row["calls_model"], row["calls_400"], None in row), ("n", "799", False))

    def test_a_size_that_hangs_or_crashes_is_left_out(self):
        result = self.scale("--sizes 5,10,15,90,95 -r 1 --timeout 1 --format=json", self.program, "fibonacci", "{n}")
        self.assertIn("at n = 90 the program ran past --timeout", result.stderr)
        self.assertEqual(json.loads(result.stdout)["sizes"], [5, 10, 15])
        self.assertIn("at least two sizes", self.scale("--sizes 1,2", "sh", "-c", "test {n} = 1 || kill -9 $$", status=1).stderr)

    def test_a_size_that_fails_is_left_out_even_under_a_shell(self):
        def sizes(script):
            result = self.scale("--sizes 1,2,3 -r 1 --format=json", "sh", "-c", script)
            return json.loads(result.stdout)["sizes"]

        self.assertEqual(sizes("test {n} != 3"), [1, 2])
        self.assertEqual(sizes("exit {n}"), [1, 2, 3])
        self.assertEqual(sizes("test {n} != 3 || sh -c 'kill -ABRT $$' | cat"), [1, 2])

    def test_bad_usage_is_explained(self):
        for options, word, words in [
            ("", "{n}", "needs sizes"),
            ("--sizes 10", "{n}", "at least two"),
            ("--sizes 10,10", "{n}", "twice"),
            ("--sizes 1,000,2,000", "{n}", '"000"'),
            ("--sizes 1.5,3", "{n}", '"1.5"'),
            ("--sizes 1,2 --predict 0", "{n}", "--predict"),
            ("--sizes 1,2 --clock sun", "{n}", "--clock"),
            ("--sizes 1,2", "n", "{n}"),
        ]:
            with self.subTest(options):
                self.assertIn(words, self.scale(options, self.program, "sorts", word, status=2).stderr)
