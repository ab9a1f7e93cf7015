// Three functions that take 60, 40 and 20 ms. Builds rename them with -D to get another program.
#include "spin.h"

__attribute__((noinline)) void alpha(void)
{
    spin(60);
}

__attribute__((noinline)) void beta(void)
{
    spin(40);
}

__attribute__((noinline)) void omega(void)
{
    spin(20);
}

int main(void)
{
    alpha();
    beta();
    omega();
    return 0;
}
