// Works for a while with the value of API_TOKEN on its stack.
#include "spin.h"

#include <stdio.h>
#include <stdlib.h>

__attribute__((noinline)) void alpha(void)
{
    spin(100);
}

int main(void)
{
    char token[64];
    snprintf(token, sizeof token, "%s", getenv("API_TOKEN"));
    alpha();
    return puts(token) < 0;
}
