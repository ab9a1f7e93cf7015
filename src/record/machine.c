#include "record/machine.h"

#include "format/perf/machine.h"
#include "record/system.h"

#define CACHE_FOLDER "/sys/devices/system/cpu/cpu0/cache/index%u/"

static uint32_t vector_size(void)
{
#ifdef __x86_64__
    return __builtin_cpu_supports("avx512vl") ? 64 : __builtin_cpu_supports("avx2") ? 32 : 16;
#else
    return 0;
#endif
}

struct machine describe_machine(void)
{
    struct machine machine = {.vector_size = vector_size()};
    SCOPED_BUFFER struct buffer type = {0};
    SCOPED_BUFFER struct buffer text = {0};
    for (unsigned index = 0; *read_text(&type, CACHE_FOLDER "type", index); index++) {
        uint32_t level = strtoul(read_text(&text, CACHE_FOLDER "level", index), NULL, 10);
        uint32_t line_size =
            strtoul(read_text(&text, CACHE_FOLDER "coherency_line_size", index), NULL, 10);
        machine_add_cache(&machine, level, buffer_string(&type),
                          read_text(&text, CACHE_FOLDER "size", index), line_size);
    }
    return machine;
}

// Each addition needs the one before, and so takes one cycle. Some cores would add a constant in
// none. An interrupt can only lengthen a try, so the fastest counts.
double measure_cycles_per_ns(void)
{
    double fastest = 0;
#ifdef __x86_64__
    enum {
        TRIES = 6,
        ROUNDS = 512,
        ADDITIONS = 100
    };
    for (int i = 0; i < TRIES; i++) {
        uint64_t start = monotonic_time(), sum = start, rounds = ROUNDS;
        __asm__ volatile("1: .rept %c3; add %2, %0; .endr; dec %1; jnz 1b"
                         : "+&r"(sum), "+&r"(rounds)
                         : "r"(start), "i"(ADDITIONS)
                         : "cc", "memory");
        uint64_t time = monotonic_time() - start;
        if (time)
            fastest = MAXIMUM(fastest, (double)(ROUNDS * ADDITIONS) / (double)time);
    }
#endif
    return fastest;
}
