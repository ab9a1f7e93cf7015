// Loops whose nesting is known: each statement is marked with its depth. It needs no C library,
// so that it can be built for any architecture.
#define KEPT __attribute__((noinline, used))
#define INLINED static inline __attribute__((always_inline))

volatile int sink;

KEPT void use(int value)
{
    sink = value;
}

KEPT void flat(int count)
{
    for (int i = 0; i < count; i++) // loop 1
        use(i);
}

KEPT void one_after_another(int count)
{
    for (int i = 0; i < count; i++) // loop 1
        use(i);
    while (sink) // loop 1
        use(count);
}

KEPT void multiply(const float *a, const float *b, float *c, int size)
{
    for (int i = 0; i < size; i++) {     // loop 1
        for (int j = 0; j < size; j++) { // loop 2
            float sum = 0;
            for (int k = 0; k < size; k++) // loop 3
                sum += a[i * size + k] * b[k * size + j];
            c[i * size + j] = sum;
        }
    }
}

// gcc -O2 gives these two one header.
KEPT void shared_header(void)
{
    for (int i = 0; i < 1000; i++) // loop 1
        while (sink)               // loop 2
            continue;
}

KEPT void with_continues(const int *values, int count)
{
    for (int i = 0; i < count; i++) { // loop 1
        if (values[i] == 1)           // NOLINT(clang-analyzer-core.NullDereference): never run
            continue;
        use(i);
        if (values[i] == 2)
            continue;
        use(-i);
    }
}

KEPT int with_early_exits(const int *values, int count)
{
    for (int i = 0; i < count; i++) {     // loop 1
        for (int j = 0; j < count; j++) { // loop 2
            if (values[j] == sink)
                break;
            if (values[j] < 0)
                return i;
        }
        use(i);
    }
    return -1;
}

KEPT void tested_last(void)
{
    do {
        use(1);
        use(2);
        if (sink == 1)
            break;
        use(3);
    } while (sink); // loop 1
}

KEPT void without_condition(void)
{
    for (;;) { // loop 1
        use(1);
        if (sink)
            break;
        use(2);
    }
}

// gcc -O2 goes round the outer loop without its test for as long as the inner one is entered.
KEPT void bubble(int *values, int count)
{
    for (int i = 0; i < count; i++)             // loop 1
        for (int j = 0; j + 1 < count - i; j++) // loop 2
            sink = values[j];
}

// gcc -O2 knows that 3x + 1 is not 1, and makes a cycle of the `if`.
KEPT long collatz(long x)
{
    long steps = 0;
    while (x != 1) { // loop 1
        if (x & 1)
            x = 3 * x + 1;
        else
            x /= 2;
        steps++;
    }
    return steps;
}

INLINED void repeat(int count)
{
    for (int i = 0; i < count; i++) // loop 2 in with_inlined_loop
        use(i);
}

KEPT void with_inlined_loop(int count)
{
    for (int i = 0; i < count; i++) // loop 1
        repeat(sink);
}

INLINED int goes_on(int i)
{
    return i != sink;
}

KEPT void with_inlined_test(void)
{
    for (int i = 0; goes_on(i); i++) // loop 1
        use(i);
}

KEPT void with_switch(const int *codes, int count)
{
    for (int i = 0; i < count; i++) { // loop 1
        switch (codes[i]) {
        case 10: use(i); break;
        case 11: flat(i); break;
        case 12: with_continues(0, i); break;
        case 13: tested_last(); break;
        case 15: with_inlined_loop(i); break;
        case 16: with_inlined_test(); break;
        case 17:
            while (sink) // loop 2
                one_after_another(i);
            break;
        default: sink = 0;
        }
    }
}

KEPT void with_two_switches(unsigned first, unsigned second)
{
    switch (first & 7) {
    case 0: use(1); break;
    case 1: flat(2); break;
    case 2: with_continues(0, 3); break;
    case 3: tested_last(); break;
    case 4: with_inlined_loop(4); break;
    case 5: with_inlined_test(); break;
    default: __builtin_unreachable();
    }
    switch (second) {
    case 0: use(5); break;
    case 1: flat(6); break;
    case 2: with_continues(0, 7); break;
    case 3: one_after_another(8); break;
    case 4: with_inlined_loop(9); break;
    case 5: with_inlined_test(); break;
    case 6: tested_last(); break;
    default: __builtin_unreachable();
    }
    sink = 0;
}

#define HANDLERS(next)                                                                             \
    next;                                                                                          \
    first:                                                                                         \
    use(1);                                                                                        \
    next;                                                                                          \
    second:                                                                                        \
    flat(2);                                                                                       \
    next;                                                                                          \
    third:                                                                                         \
    tested_last();                                                                                 \
    next;                                                                                          \
    last:

KEPT void interpret(const unsigned char *code)
{
    static const void *const labels[] = {&&first, &&second, &&third, &&last};
    HANDLERS(goto * labels[*code++]);
}

KEPT const void *interpret_threaded(const void *const *code)
{
    static const void *const labels[] = {&&first, &&second, &&third, &&last};
    if (!code)
        return labels;
    HANDLERS(goto * *code++);
    return 0;
}

KEPT void irreducible(int is_entered_late)
{
    if (is_entered_late)
        goto late;
early:
    use(1);
    flat(1);
late:
    use(2);
    flat(2);
    if (sink)
        goto early;
}

KEPT __attribute__((noreturn)) void give_up(void)
{
    sink = -1;
    __builtin_trap();
}

KEPT void with_fatal_check(const int *values, int count)
{
    for (int i = 0; i < count; i++) { // loop 1
        if (values[i] < 0)
            give_up();
        use(i);
    }
}

KEPT __attribute__((cold)) void complain(int value)
{
    sink = -value;
}

KEPT void with_cold_path(const int *values, int count)
{
    for (int i = 0; i < count; i++) { // loop 1
        if (values[i] < 0)
            complain(i);
        use(i);
    }
}

KEPT int with_cold_end(int value)
{
    if (value < 0) {
        complain(value);
        give_up();
    }
    return value + sink;
}

KEPT void divide(double *values, int count)
{
    for (int i = 0; i < count; i++) // loop 1
        values[i] = values[i] / sink;
}

KEPT void count_atomically(int *counter, int count)
{
    for (int i = 0; i < count; i++) // loop 1
        __atomic_fetch_add(counter, 1, __ATOMIC_RELAXED);
}

typedef float four_floats __attribute__((vector_size(16)));

KEPT void square_vectors(four_floats *vectors, int count)
{
    for (int i = 0; i < count; i++) // loop 1
        vectors[i] *= vectors[i];
}

void _start(void)
{
    give_up();
}
