// Reaches `grow` through two inlined wrappers, from two lines. Recordings of it are made up.
volatile unsigned sink;

__attribute__((noinline)) void grow(unsigned size)
{
    sink = size;
}

static inline __attribute__((always_inline)) void checked_grow(unsigned size)
{
    grow(size);
}

static inline __attribute__((always_inline)) void push(unsigned size)
{
    checked_grow(size + sink);
}

int main(void)
{
    push(1); // first
    push(2); // second
    return 0;
}
