// Calls strlen in the loop's condition. The cure calls it once.
// expect: code=repeated-call
#include "planted.h"

HOT void swap_case(char *text)
{
#ifdef CURED
    for (size_t i = 0, length = strlen(text); i < length; i++)
#else
    for (size_t i = 0; i < strlen(text); i++) // planted
#endif
        text[i] ^= 0x20;
}

int main(void)
{
    size_t length = input(20000);
    char *text = memset(ARRAY(char, length + 1), 'a', length);
    while (another_round(length, length))
        swap_case(text);
}
