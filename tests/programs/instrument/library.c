// A library whose entry calls another of its exported functions, which goes through its PLT.
void library_inner(void);
void library_entry(void);

static volatile int sink;

__attribute__((noinline)) void library_inner(void)
{
    sink = 1;
}

void library_entry(void)
{
    library_inner();
    sink = 2;
}
