// A small C++ program whose hot function is mostly inlined standard library.
#include <algorithm>
#include <cstdio>
#include <ctime>
#include <string>
#include <unordered_map>
#include <vector>

__attribute__((noinline)) unsigned tally_words(const std::vector<std::string> &words,
                                               std::unordered_map<std::string, int> &seen)
{
    unsigned hash = 0;
    for (const auto &word : words) {
        for (size_t i = 0; i < word.size(); i++)
            hash = (hash * 31 + word[i]) % (i + 7);
        if (std::count(word.begin(), word.end(), '7') > 1)
            seen[word]++;
    }
    return hash;
}

int main()
{
    std::vector<std::string> words(50000);
    for (size_t i = 0; i < words.size(); i++)
        words[i] = "word number " + std::to_string(i * 7919);
    std::unordered_map<std::string, int> seen;
    unsigned sum = 0;
    while (std::clock() < CLOCKS_PER_SEC)
        sum += tally_words(words, seen);
    std::printf("%u\n", sum);
}
