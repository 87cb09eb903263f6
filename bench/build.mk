# BENCH_FLAGS picks the parts and the number of rounds; see bench/run.py --help.
bench: all
	python3 $(srcdir)/bench/run.py --hprof $(B)/bin/hprof --folder $(B)/bench --cc "$(CC)" $(BENCH_FLAGS)
