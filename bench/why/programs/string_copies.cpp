// Copies each string, and so allocates, only to read it. The cure takes a reference.
// expect: code=repeated-call
#include "planted.h"
#include <string>
#include <vector>

HOT size_t count_folders(const std::vector<std::string> &paths)
{
    size_t count = 0;
#ifdef CURED
    for (const std::string &path : paths)
#else
    for (std::string path : paths) // planted
#endif
        count += path.back() == '/';
    return count;
}

int main()
{
    std::vector<std::string> paths(input(1000), std::string(input(40), 'a'));
    while (another_round(paths.size(), paths.size()))
        result = count_folders(paths);
}
