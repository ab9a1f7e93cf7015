// Each call_NAME only jumps to NAME, so its listing tells where the stub of NAME is. Needs no
// C library, so that it builds for any architecture, and is never run.
#ifndef IFUNC_VISIBILITY
#define IFUNC_VISIBILITY "default"
#endif

#define CALLER(name)                                                                               \
    int name(void);                                                                                \
    int call_##name(void);                                                                         \
    int call_##name(void)                                                                          \
    {                                                                                              \
        return name();                                                                             \
    }

#ifndef STATIC
CALLER(first)
CALLER(second)
CALLER(third)

// A function whose address is also taken gets a stub of another kind, in .plt.got.
CALLER(addressed)
int (*take_address(void))(void);
int (*take_address(void))(void)
{
    return addressed;
}
#endif

static int chosen(void)
{
    return 1;
}

// Its name would win over the ifunc's, were they mere aliases.
int (*a_resolver_with_a_long_name(void))(void);
__attribute__((visibility("hidden"))) int (*a_resolver_with_a_long_name(void))(void)
{
    // Newer clangs call the choice directly where they can tell it, which leaves no stub.
    int (*volatile choice)(void) = chosen;
    return choice;
}

__attribute__((visibility(IFUNC_VISIBILITY), ifunc("a_resolver_with_a_long_name"))) int
picked(void);
CALLER(picked)

int counter;
