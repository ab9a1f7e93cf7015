// Formats many numbers with a general routine. A profile tells the compiler which call is hot, so
// that it inlines that one and knows its base.
#include <stdio.h>
#include <stdlib.h>

struct style {
    unsigned base, width, group, decimals;
    char separator, fill;
    const char *unit;
};

size_t format(char *text, long long number, const struct style *style)
{
    char reversed[160];
    size_t length = 0;
    unsigned long long rest = number < 0 ? -(unsigned long long)number : (unsigned long long)number;
    for (unsigned digits = 0; rest || digits <= style->decimals; digits++, rest /= style->base) {
        if (digits && digits == style->decimals)
            reversed[length++] = '.';
        else if (digits > style->decimals && (digits - style->decimals) % style->group == 0)
            reversed[length++] = style->separator;
        reversed[length++] = "0123456789abcdef"[rest % style->base];
    }
    if (number < 0)
        reversed[length++] = '-';
    size_t padding = style->width > length ? style->width - length : 0;
    for (size_t i = 0; i < padding; i++)
        text[i] = style->fill;
    for (size_t i = 0; i < length; i++)
        text[padding + i] = reversed[length - 1 - i];
    length += padding;
    for (const char *letter = style->unit; *letter; letter++)
        text[length++] = *letter;
    text[length] = '\0';
    return length;
}

int main(int count, char **words)
{
    long long rounds = count > 1 ? atoll(words[1]) : 10000000, sum = 0;
    char text[200];
    for (long long i = 0; i < rounds; i++) {
        size_t length = format(text, i * 7919, &(struct style){10, 0, 3, 2, ',', ' ', " m"});
        sum += text[length / 2];
    }
    format(text, sum, &(struct style){16, 16, 4, 0, '_', ' ', "h"});
    puts(text);
}
