// With -DLIBRARY, a shared object. Without, a program that calls into it through a pointer.
#include <stdlib.h>

int plugin_step(int x);

#ifdef LIBRARY
int plugin_step(int x)
{
    return x + 1;
}
#else
int (*volatile steps[])(int) = {plugin_step, abs};

int main(void)
{
    int sum = 0;
    for (int i = 0; i < 1000; i++)
        sum += steps[i % 100 == 0](i);
    return sum == 1;
}
#endif
