// Loops that look like one cause and have another. The argument names the function to run.
#include "spin.h"

#include <cstring>
#include <stdexcept>
#include <string>
#include <vector>

namespace
{
using matrix = std::vector<std::vector<long>>;
const long side = 2048, tile = 32;
volatile double sink;
} // namespace

__attribute__((noipa)) long sum_columns(const matrix &rows)
{
    long sum = 0;
    for (size_t j = 0; j < rows[0].size(); j++) {
        for (const auto &row : rows)
            sum += row[j];
    }
    return sum;
}

__attribute__((noipa)) void transpose(double *to, const double *from, long length, long block)
{
    for (long top = 0; top < length; top += block) {
        for (long left = 0; left < length; left += block) {
            for (long i = top; i < top + block; i++) {
                for (long j = left; j < left + block; j++)
                    to[j * length + i] += from[i * length + j];
            }
        }
    }
}

// The pointer gets its register in another block than the call's, and the comma does not.
__attribute__((noipa)) long count_fields(const char *text)
{
    long count = 0;
    for (const char *comma; (comma = strchr(text, ',')); text = comma + 1)
        count++;
    return count;
}

__attribute__((noipa)) void note(const std::string *word)
{
    sink = static_cast<double>(word->size());
}

__attribute__((noipa)) void call_both(const std::string *word, const std::string *end)
{
    for (; word != end; word++) {
        note(word);
        note(word);
    }
}

__attribute__((noipa)) long count_failures(const std::string &word)
{
    long failures = 0;
    for (int i = 0; i < 1000; i++) {
        try {
            sink = std::stoi(word);
        } catch (const std::invalid_argument &) {
            failures++;
        }
    }
    return failures;
}

int main(int, char **arguments)
{
    std::string name = arguments[1];
    if (name == "sum_columns") {
        matrix rows(100000, std::vector<long>(100, 1));
        REPEAT_FOR(300) sink = static_cast<double>(sum_columns(rows));
    } else if (name == "transpose") {
        std::vector<double> from(side * side, 1), to = from;
        REPEAT_FOR(300) transpose(to.data(), from.data(), side, tile);
    } else if (name == "count_fields") {
        std::string text;
        while (text.size() < 1000000)
            text += std::string(400, 'a') + ",";
        REPEAT_FOR(300) sink = static_cast<double>(count_fields(text.c_str()));
    } else if (name == "count_failures") {
        REPEAT_FOR(300) sink = static_cast<double>(count_failures(name));
    } else {
        std::vector<std::string> words(1000);
        REPEAT_FOR(300) call_both(words.data(), words.data() + words.size());
    }
}
