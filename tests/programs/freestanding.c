// Needs no C library, so that it can be built for another system as a program, a library, a kernel
// or a module. NAME tells those apart.
#define JOIN(a, b) a##b
#define NAMED(name, suffix) JOIN(name, suffix)

static volatile long sink;

// These push the code off the file's first page, and in a module lie between its two parts.
__attribute__((used)) static const char filler[9000] = {1};

__attribute__((noinline)) void NAMED(NAME, _leaf)(long count)
{
    for (long i = 0; i < count; i++)
        sink += i * i;
}

__attribute__((noinline, section("late_code"))) void NAMED(NAME, _late)(void)
{
    sink ^= 5;
}

void (*volatile NAMED(NAME, _hook))(long) = NAMED(NAME, _leaf);

void _start(void)
{
    NAMED(NAME, _hook)(sink);
    sink++;
}
