// For recordings that are committed. It uses no library, so they hold no code but ours. It has
// nested loops, an inlined call and a generated function that a perf map names. For x86-64.
enum {
    WRITE = 1,
    OPEN = 2,
    MMAP = 9,
    GETPID = 39,
    EXIT = 60
};

#define GENERATED_AT 0x10000000

static volatile unsigned sink;

static long call_kernel(long number, long first, long second, long third, long fourth)
{
    register long r10 __asm__("r10") = fourth, r8 __asm__("r8") = -1, r9 __asm__("r9") = 0;
    __asm__ volatile("syscall"
                     : "+a"(number)
                     : "D"(first), "S"(second), "d"(third), "r"(r10), "r"(r8), "r"(r9)
                     : "rcx", "r11", "memory");
    return number;
}

static inline unsigned scramble(unsigned state)
{
    return (state * 1664525 + 1013904223) % 1000003;
}

__attribute__((noipa)) void stir(int rounds)
{
    for (int round = 0; round < rounds; round++) {
        for (int step = 0; step < 1000; step++)
            sink = scramble(sink);
    }
}

static void write_perf_map(void)
{
    static const char line[] = "10000000 c generated\n";
    static char path[32] = "/tmp/perf-";
    char *end = path + sizeof "/tmp/perf-" - 1;
    long pid = call_kernel(GETPID, 0, 0, 0, 0), power = 1;
    while (power * 10 <= pid)
        power *= 10;
    for (; power; power /= 10)
        *end++ = (char)('0' + pid / power % 10);
    __builtin_memcpy(end, ".map", 4);
    long file = call_kernel(OPEN, (long)path, 01101, 0644, 0);
    call_kernel(WRITE, file, (long)line, sizeof line - 1, 0);
}

__attribute__((noipa)) void run_generated(int rounds)
{
    // mov $1000000,%ecx; 0: add %ecx,%eax; dec %ecx; jne 0b; ret
    static const char code[12] = "\xb9\x40\x42\x0f\x00\x01\xc8\xff\xc9\x75\xfa\xc3";
    call_kernel(MMAP, GENERATED_AT, 4096, 7, 0x32);
    __builtin_memcpy((void *)GENERATED_AT, code, sizeof code);
    write_perf_map();
    for (int round = 0; round < rounds; round++)
        ((void (*)(void))GENERATED_AT)();
}

void _start(void)
{
    run_generated(200);
    stir(20000);
    call_kernel(EXIT, 0, 0, 0, 0);
}
