// Spends its time in an inlined function of its own and in one from the standard library.
#include <algorithm>
#include <string>

static inline __attribute__((always_inline)) unsigned mix(unsigned hash, char letter)
{
    return hash * 31 + letter; // in mix
}

__attribute__((noinline)) unsigned digest(const std::string &word)
{
    unsigned hash = 0;
    for (char letter : word)                // letters
        hash = mix(hash, letter) % 1000003; // calls mix
    return hash + std::count(word.begin(), word.end(), '7'); // calls count
}

int main(int argc, char **)
{
    return digest(std::string(argc, 'a')) == 0;
}
