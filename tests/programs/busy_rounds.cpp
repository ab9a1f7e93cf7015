// Rounds of everyday work: sorting, a tree, a hash table, formatting and matching. One round,
// followed for real and then repeated, makes a trace of any length.
#include <algorithm>
#include <cstdio>
#include <cstdlib>
#include <map>
#include <string>
#include <unordered_map>
#include <vector>

static volatile size_t sink;

extern "C" __attribute__((noipa)) void one_round(int size)
{
    std::vector<std::string> words;
    unsigned seed = 1;
    for (int i = 0; i < size; i++) {
        char text[32];
        seed = seed * 1103515245 + 12345;
        snprintf(text, sizeof text, "%u-%x", seed >> 20, i);
        words.push_back(text);
    }
    std::sort(words.begin(), words.end());
    std::map<long, int> by_number;
    std::unordered_map<std::string, int> by_name;
    for (const std::string &word : words) {
        by_number[strtol(word.c_str(), nullptr, 10)]++;
        by_name[word]++;
    }
    sink = by_number.size() + by_name.size();
}

int main(int, char **words)
{
    int size = atoi(words[1]);
    one_round(size);
    asm volatile("int3");
    for (volatile int i = 0; i < 2; i = i + 1) {
        one_round(size);
        size = 0;
    }
    asm volatile("int3");
}
