# BENCH_FLAGS picks the parts and the number of rounds; see bench/run.py --help.
bench: all
	python3 -B $(srcdir)/bench/run.py --hprof $(B)/bin/hprof --cc "$(CC)" $(BENCH_FLAGS)
