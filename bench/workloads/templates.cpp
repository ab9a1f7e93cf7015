// A few seconds' work for a C++ compiler, spread over thousands of its functions.
#include <map>
#include <regex>
#include <string>

std::map<std::string, int> count_matches(const std::string &text, const std::string &pattern)
{
    std::map<std::string, int> counts;
    const std::regex expression(pattern);
    for (std::sregex_iterator match(text.begin(), text.end(), expression), end; match != end;
         ++match)
        counts[match->str()]++;
    return counts;
}
