// Usage: describe manual|bash|zsh OUTPUT
#include "describe.h"

#include "base/text.h"

#include <stdio.h>

int main(int word_count, char **words)
{
    if (word_count != 3 || !freopen(words[2], "w", stdout))
        return EXIT_FAILURE;
    if (text_equals(words[1], "manual"))
        print_manual();
    else if (text_equals(words[1], "bash"))
        print_bash_completion();
    else
        print_zsh_completion();
    return fclose(stdout) == 0 ? EXIT_SUCCESS : EXIT_FAILURE;
}
