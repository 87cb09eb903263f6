CFLAGS = -O2 -g -pg $(shell pkg-config --cflags hprof)

count: count.c libwords.so
	$(CC) $(CFLAGS) count.c -L. -lwords -Wl,-rpath,'$$ORIGIN' $(shell pkg-config --libs hprof) -o $@

libwords.so: words.c
	$(CC) $(CFLAGS) -shared -fPIC words.c -o $@
