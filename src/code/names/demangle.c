#include "code/names/demangle.h"

#include "base/text.h"
#include "code/names/demangle_others.h"
#include "code/names/name_suffix.h"

#define HAVE_DECL_BASENAME 1 // or libiberty declares one that clashes with the C library's
#include <libiberty/demangle.h>
#include <setjmp.h>

enum {
    // Back references let a short name stand for an exponentially long one.
    MAX_DEMANGLED_LENGTH = 1 << 18,
    MAX_MANGLED_LENGTH = 1 << 13,
    MAX_TEMPLATES_TIMES_REFERENCES = 1 << 15,
    // The demangler for D cannot be stopped, so its input is limited instead.
    MAX_D_LENGTH = 1 << 10,
    MAX_D_BACK_REFERENCES = 24
};

struct output {
    struct buffer *name;
    size_t start;
    jmp_buf too_long;
};

typedef int demangler(const char *mangled, int options, demangle_callbackref callback,
                      void *context);

static void add_piece(const char *text, size_t length, void *context)
{
    struct output *output = context;
    if (output->name->count - output->start + length > MAX_DEMANGLED_LENGTH)
        longjmp(output->too_long, 1);
    buffer_add(output->name, text, length);
}

// libiberty's own limit refuses C++ names of over 1,024 bytes, which templates often exceed. It
// guards the stack, whose use grows with the length, and with templates times references.
static int limit_for_cxx(const char *mangled)
{
    size_t length = strlen(mangled), templates = 0, references = 0;
    bool may_have_many = length * length / 4 > MAX_TEMPLATES_TIMES_REFERENCES;
    for (size_t i = 0; may_have_many && i < length; i++) {
        templates += mangled[i] == 'I';
        references += mangled[i] == 'R' || mangled[i] == 'O';
    }
    bool is_safe =
        length <= MAX_MANGLED_LENGTH && templates * references <= MAX_TEMPLATES_TIMES_REFERENCES;
    return is_safe ? DMGL_NO_RECURSE_LIMIT : 0;
}

static bool demangle_with(demangler *run, int options, const char *mangled, struct buffer *name)
{
    struct output output;
    output.name = name;
    output.start = name->count;
    if (setjmp(output.too_long) == 0)
        if (run(mangled, DMGL_PARAMS | DMGL_ANSI | options, add_piece, &output))
            return true;
    name->count = output.start;
    return false;
}

// Where what compilers and we append to a mangled name begins. Rust's legacy names have dots of
// their own, but only within a component, whose length is given.
static size_t mangled_length(const char *raw_name)
{
    const char *at = raw_name;
    if (text_starts_with(at, "_ZN") && strstr(at, "17h")) {
        const char *end = at + strlen(at);
        for (at += strlen("_ZN"); *at >= '1' && *at <= '9';) {
            char *component = NULL;
            size_t length = strtoul(at, &component, 10);
            at = component + MINIMUM(length, (size_t)(end - component));
        }
        at = *at == 'E' ? at : raw_name;
    }
    return at - raw_name + strcspn(at, ".@");
}

// Keeps ".cold" and ".isra.0", but not the hashes that only make a name unique.
static void add_suffixes(const char *suffixes, struct buffer *name)
{
    static const char *const hash_prefixes[] = {".llvm.", ".__uniq."};
    while (*suffixes) {
        size_t skipped = 0;
        for (size_t i = 0; *suffixes == '.' && i < ARRAY_LENGTH(hash_prefixes); i++)
            if (text_starts_with(suffixes, hash_prefixes[i]))
                skipped = strlen(hash_prefixes[i]);
        if (skipped)
            suffixes += skipped + strspn(suffixes + skipped, "0123456789ABCDEF");
        else
            buffer_add_char(name, *suffixes++);
    }
}

static bool demangle_cxx_or_rust(const char *mangled, struct buffer *name)
{
    // Rust's legacy names are also valid C++ names, so Rust goes first.
    bool may_be_rust = mangled[1] == 'R' || strstr(mangled, "17h");
    return (may_be_rust && demangle_with(rust_demangle_callback, 0, mangled, name)) ||
           demangle_with(cplus_demangle_v3_callback, limit_for_cxx(mangled), mangled, name);
}

static bool demangle_d(const char *mangled, struct buffer *name)
{
    size_t length = 0, back_references = 0;
    for (; mangled[length]; length++)
        back_references += mangled[length] == 'Q';
    if (length > MAX_D_LENGTH || back_references > MAX_D_BACK_REFERENCES)
        return false;
    SCOPED_FREE char *text = dlang_demangle(mangled, DMGL_PARAMS);
    buffer_add_string(name, text ? text : "");
    return text;
}

static const char *demangle_by_libiberty(const char *raw_name, struct buffer *name)
{
    if (raw_name[0] != '_' || !strchr("ZRDG", raw_name[1]))
        return NULL;
    const char *start = raw_name, *suffixes = raw_name + mangled_length(raw_name);
    size_t length = suffixes - raw_name;
    struct bytes written = *suffixes == '.' ? written_raw_name(raw_name) : bytes_of_text(raw_name);
    if ((const char *)written.data != raw_name) { // a coroutine's, from within its frame's
        start = (const char *)written.data;
        length = written.size;
        suffixes = start + length + strlen(".Frame");
    }
    SCOPED_BUFFER struct buffer copy = {0};
    if (start[length])
        buffer_add(&copy, start, length);
    const char *mangled = copy.count ? buffer_string(&copy) : start;
    return (mangled[1] == 'D' ? demangle_d : demangle_cxx_or_rust)(mangled, name) ? suffixes : NULL;
}

bool demangle(const char *raw_name, struct buffer *name)
{
    static const char *(*const languages[])(const char *, struct buffer *) = {
        demangle_by_libiberty, demangle_fortran, demangle_ocaml, demangle_java};
    size_t start = name->count;
    for (size_t i = 0; i < ARRAY_LENGTH(languages); i++) {
        const char *suffixes = languages[i](raw_name, name);
        if (suffixes) {
            add_suffixes(suffixes, name);
            return true;
        }
        name->count = start;
    }
    return false;
}

bool demangle_ada(const char *raw_name, struct buffer *name)
{
    size_t length = strcspn(raw_name, ".@");
    SCOPED_FREE char *mangled = string_format("%.*s", (int)length, raw_name);
    SCOPED_FREE char *text = ada_demangle(mangled, 0);
    if (!text || text[0] == '<') // how it marks what it does not understand
        return false;
    buffer_add_string(name, text);
    add_suffixes(raw_name + length, name);
    return true;
}
