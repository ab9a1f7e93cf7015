// Code to move about in: two loops, an inlined call, a cold stretch and a callee without samples.
// It is never run; recordings of it are made up.
volatile unsigned sink;

__attribute__((noinline)) void unsampled(unsigned value)
{
    sink = value ^ 0x5151;
}

static inline __attribute__((always_inline)) unsigned scramble(unsigned value)
{
    return value * 0x7777; // 漢字 is wide
}

__attribute__((noinline)) unsigned work(unsigned count)
{
    unsigned sum = sink;
    for (unsigned i = 0; i < count; i++)
        sum = scramble(sum + sink);
    if (sum == 3) {
        sink = 0x1111;
        sink = 0x2222;
        sink = 0x3333;
        sink = 0x4444;
        sink = 0x5555;
        sink = 0x6666;
    }
    do {
        unsampled(sum ^ 0xabcd);
    } while (sink);
    return sum;
}

__attribute__((noinline)) void helper(void)
{
    if (__builtin_expect(sink != 0x71, 1) && __builtin_expect(sink != 0x72, 1))
        sink = work(sink) + 0x9999;
}

int main(void)
{
    helper();
    return 0;
}
