#include "code/names/name_ranks.h"

#include "base/text.h"
#include "code/names/name_suffix.h"

#include <ctype.h>

enum {
    MAX_NESTING = 256
};

static const char impl[] = "<impl ";

// Ranks the contents of brackets, from left to right.
struct scan {
    const char *name;
    name_rank *ranks;
    char open[MAX_NESTING];
    unsigned depth;
    unsigned argument;       // which one, within the outermost brackets
    size_t after_last_space; // outside all brackets
    size_t return_type_length;
    size_t self_type_end; // Rust's "<Type as Trait>" or "<impl Type>" is no list of arguments
    bool is_in_self_type;
    bool is_in_receiver; // nor is the "(*Type)" of Go's "pkg.(*Type).Method"
};

// Later steps rank lower, until they run out.
static name_rank rank_within(name_rank kind, unsigned step)
{
    return kind + RANKS_PER_KIND - 1 - MINIMUM(step, RANKS_PER_KIND - 1);
}

static name_rank current_rank(const struct scan *scan)
{
    if (scan->depth > 1)
        return rank_within(RANK_NESTED, scan->depth - 2);
    return scan->depth ? rank_within(RANK_ARGUMENT, scan->argument) : RANK_ESSENTIAL;
}

// The length of "operator<<" or the like at `at`, whose brackets open nothing; else zero.
static size_t operator_length(const char *name, size_t at)
{
    static const char word[] = "operator";
    if (name[at + 1] != 'p' || !text_starts_with(name + at, word) ||
        (at && (isalnum((unsigned char)name[at - 1]) || name[at - 1] == '_')))
        return 0;
    const char *sign = name + at + strlen(word);
    // A "<" that follows another sign opens the arguments, as in "operator-<int>".
    size_t length = strspn(sign, "<");
    length += strspn(sign + length, ">=-*");
    // "operator< <int>" has a space, and "operator new" too.
    return strlen(word) + length + (sign[length] == ' ');
}

static bool open_bracket(struct scan *scan, size_t at)
{
    char bracket = scan->name[at];
    if (bracket == '<' && !scan->depth && !scan->is_in_self_type &&
        (at == 0 || text_starts_with(scan->name + at, impl))) {
        scan->is_in_self_type = true;
        return true;
    }
    if (bracket == '(' && !scan->depth && at && scan->name[at - 1] == '.') {
        scan->is_in_receiver = true;
        return true;
    }
    if (scan->depth == MAX_NESTING)
        return false;
    if (!scan->depth) {
        scan->argument = 0;
        // Of C++ functions, only templates have their return type in their name.
        if (bracket == '(' && at && scan->name[at - 1] == '>' && !scan->return_type_length &&
            scan->name[0] != '<')
            scan->return_type_length = scan->after_last_space;
    }
    scan->open[scan->depth++] = bracket;
    return true;
}

static bool close_bracket(struct scan *scan, size_t at)
{
    char bracket = scan->name[at];
    if (bracket == ')' && !scan->depth && scan->is_in_receiver) {
        scan->is_in_receiver = false;
        return true;
    }
    if (bracket != '>') {
        // A "<" that is still open was a comparison.
        while (scan->depth && scan->open[scan->depth - 1] == '<')
            scan->depth--;
        return scan->depth && scan->open[--scan->depth] == (bracket == ')' ? '(' : '[');
    }
    if (at && scan->name[at - 1] == '-')
        return true;
    if (scan->depth && scan->open[scan->depth - 1] == '<') {
        scan->depth--;
    } else if (!scan->depth && scan->is_in_self_type) {
        scan->is_in_self_type = false;
        scan->self_type_end = at;
    }
    return true;
}

static bool rank_arguments(struct scan *scan, size_t length)
{
    name_rank rank = RANK_ESSENTIAL;
    for (size_t at = 0; at < length; at++) {
        scan->ranks[at] = rank;
        switch (scan->name[at]) {
        case '<':
        case '(':
        case '[':
            if (!open_bracket(scan, at))
                return false;
            rank = current_rank(scan);
            break;
        case '>':
        case ')':
        case ']':
            if (!close_bracket(scan, at))
                return false;
            scan->ranks[at] = rank = current_rank(scan);
            break;
        case ' ':
            scan->after_last_space = scan->depth ? scan->after_last_space : at + 1;
            scan->argument += scan->depth == 1 && scan->name[at - 1] == ',';
            rank = current_rank(scan);
            break;
        case 'o':
            for (size_t rest = operator_length(scan->name, at); rest > 1; rest--)
                scan->ranks[++at] = rank;
            break;
        default: break;
        }
    }
    return !scan->depth;
}

// From right to left: the last two components of a path stay, and in a Rust self type the last.
// Closures ("{lambda()#1}") do not count, so that the function around them stays too.
static void rank_namespaces(const struct scan *scan, size_t length)
{
    const char *name = scan->name;
    unsigned distance = 0;
    for (size_t at = length; at-- > (name[0] == '<');) {
        if (scan->ranks[at] == RANK_ESSENTIAL) {
            if (name[at] == ':' && at && name[at - 1] == ':')
                distance += name[at + 1] != '{' && name[at + 1] != '<';
            else if (at >= strlen(impl) && text_starts_with(name + at + 1 - strlen(impl), impl))
                distance = RANKS_PER_KIND + 2; // the module that it is written in says little
            else if (at == scan->self_type_end ? at > 0
                                               : name[at] == ' ' && at < scan->self_type_end)
                distance = 1;
            else if (name[at] == ' ')
                distance = 0;
        }
        if (distance >= 2 && !text_starts_with(name + at, impl))
            scan->ranks[at] = MINIMUM(scan->ranks[at], rank_within(RANK_NAMESPACE, distance - 2));
    }
}

// Go's closures, as in "Serve.func1.2".
static bool is_closure(const char *component)
{
    static const char *const words[] = {"func", "gowrap", "deferwrap", ""};
    for (size_t i = 0; i < ARRAY_LENGTH(words); i++)
        if (text_starts_with(component, words[i]) &&
            isdigit((unsigned char)component[strlen(words[i])]))
            return true;
    return false;
}

// The same where dots join the components, as in Go, Java, Python, OCaml and Ada. Of
// "net/http.(*conn).serve.func1", all but "net/http." stays.
static void rank_dotted_namespaces(const struct scan *scan, size_t start, size_t end)
{
    const char *name = scan->name;
    unsigned distance = 0;
    for (size_t at = end; at-- > start;) {
        if (scan->ranks[at] == RANK_ESSENTIAL && name[at] == '.')
            distance += !is_closure(name + at + 1) && name[at + 1] != '<';
        else if (scan->ranks[at] == RANK_ESSENTIAL && name[at] == ' ' && distance)
            distance = RANKS_PER_KIND + 2; // Java's return type
        if (distance >= 2)
            scan->ranks[at] = MINIMUM(scan->ranks[at], rank_within(RANK_NAMESPACE, distance - 2));
    }
}

// Every lambda ends in "}::operator()(...) const", which says nothing.
static void rank_call_operator(const struct scan *scan, size_t length)
{
    const char *name = scan->name, *brace = memrchr(name, '}', length);
    if (!brace || scan->ranks[brace - name] != RANK_ESSENTIAL ||
        !text_starts_with(brace, "}::operator()"))
        return;
    for (size_t at = brace + 1 - name; at < length; at++) {
        if (name[at] == '.' && scan->ranks[at] == RANK_ESSENTIAL)
            break;
        scan->ranks[at] = MINIMUM(scan->ranks[at], RANK_NAMESPACE);
    }
}

// A script's path in a JIT's name, or a Go package's, loses its folders from the outermost on.
// They go before any namespace does.
static void rank_folders(const struct scan *scan, size_t start, size_t end)
{
    static const char word[] = "operator";
    const char *name = scan->name;
    unsigned distance = 0;
    for (size_t at = end; at-- > start;) {
        if (name[at] == ' ')
            distance = 0;
        if (distance)
            scan->ranks[at] = MINIMUM(scan->ranks[at], rank_within(RANK_FOLDER, distance - 1));
        distance += name[at] == '/' && scan->ranks[at] >= RANK_FOLDER &&
                    !(at >= strlen(word) && text_starts_with(name + at - strlen(word), word));
    }
}

// "py::Parser.parse:/srv/app/parser.py" has no arguments, although "<module>" looks like some. Its
// file says less than its function.
static bool rank_python(const struct scan *scan, size_t length)
{
    static const char prefix[] = "py::";
    const char *name = scan->name;
    if (!text_starts_with(name, prefix))
        return false;
    size_t colon = strlen(prefix) + strcspn(name + strlen(prefix), ":");
    if (colon >= length || name[colon + 1] == ':') // a C++ namespace
        return false;
    for (size_t at = 0; at < length; at++)
        scan->ranks[at] = at >= strlen(prefix) && at < colon ? RANK_ESSENTIAL : RANK_NAMESPACE;
    rank_dotted_namespaces(scan, strlen(prefix), colon);
    rank_folders(scan, colon + 1, length);
    return true;
}

// "[abi:cxx11]" goes first, with its brackets.
static void rank_abi_tags(const struct scan *scan, size_t length)
{
    static const char opening[] = "[abi:";
    const char *name = scan->name, *end = name + length;
    for (const char *at = name; (at = memmem(at, end - at, opening, strlen(opening)));) {
        do {
            scan->ranks[at - name] = RANK_NESTED;
        } while (*at++ != ']' && at < end);
    }
}

size_t rank_name(const char *name, size_t length, name_rank *ranks)
{
    struct scan scan = {name, ranks};
    if (rank_python(&scan, length))
        return 0;
    if (!rank_arguments(&scan, length)) {
        for (size_t at = 0; at < length; at++)
            ranks[at] = RANK_ESSENTIAL;
        return 0;
    }
    if (memchr(name, ':', length))
        rank_namespaces(&scan, length);
    else
        rank_dotted_namespaces(&scan, 0, MINIMUM(written_raw_name(name).size, length));
    rank_call_operator(&scan, length);
    rank_abi_tags(&scan, length);
    if (memchr(name, '/', length))
        rank_folders(&scan, 0, length);
    for (size_t at = 0; at < scan.return_type_length; at++)
        ranks[at] = MINIMUM(ranks[at], RANK_RETURN_TYPE);
    return scan.return_type_length;
}
