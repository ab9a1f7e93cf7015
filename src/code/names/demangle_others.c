#include "code/names/demangle_others.h"

#include "base/text.h"

#include <ctype.h>

// Compilers fold Fortran's names to lower case, so capitals are theirs alone.
#define FORTRAN_LETTERS "abcdefghijklmnopqrstuvwxyz0123456789_"

static const char *add_fortran_word(const char *at, struct buffer *name)
{
    size_t length = strspn(at, FORTRAN_LETTERS);
    buffer_add(name, at, length);
    return length ? at + length : NULL;
}

// "__solver_MOD_step", or in a submodule "__solver.impl_MOD_step".
static const char *demangle_gfortran(const char *raw_name, struct buffer *name)
{
    const char *module = raw_name + strlen("__");
    const char *mark = module + strspn(module, FORTRAN_LETTERS ".") - 1;
    if (mark <= module || !text_starts_with(mark, "_MOD_"))
        return NULL;
    buffer_add(name, module, mark - module);
    buffer_add_string(name, "::");
    const char *procedure = mark + strlen("_MOD_");
    size_t length = strcspn(procedure, ".@");
    buffer_add(name, procedure, length);
    return length ? procedure + length : NULL;
}

// "_QMsolverFstepPinner": modules, submodules and host procedures, and then the procedure.
static const char *demangle_flang(const char *raw_name, struct buffer *name)
{
    const char *at = raw_name + strlen("_Q");
    while (at && *at && strchr("MSF", *at)) {
        if (text_starts_with(at, "FP")) // the main program has no name
            at++;
        else if ((at = add_fortran_word(at + 1, name)))
            buffer_add_string(name, "::");
    }
    at = at && *at == 'P' ? add_fortran_word(at + 1, name) : NULL;
    return at && strchr(".@", *at) ? at : NULL;
}

const char *demangle_fortran(const char *raw_name, struct buffer *name)
{
    if (text_starts_with(raw_name, "__"))
        return demangle_gfortran(raw_name, name);
    return text_starts_with(raw_name, "_Q") ? demangle_flang(raw_name, name) : NULL;
}

// "camlStdlib__List__map_123", and since OCaml 5.1 "camlStdlib__List.map_123". The number stays, as
// it is all that tells anonymous functions apart.
const char *demangle_ocaml(const char *raw_name, struct buffer *name)
{
    if (!text_starts_with(raw_name, "caml"))
        return NULL;
    const char *at = raw_name + strlen("caml");
    if (!isupper((unsigned char)*at) || !(strstr(at, "__") || strchr(at, '.')))
        return NULL;
    while (*at) {
        if (text_starts_with(at, "__")) {
            buffer_add_char(name, '.');
            at += strlen("__");
        } else if (*at == '$' && at[1] >= '2' && at[1] <= '7' && isxdigit((unsigned char)at[2])) {
            buffer_add_char(name, (char)strtoul((char[]){at[1], at[2], '\0'}, NULL, 16));
            at += strlen("$2b");
        } else {
            buffer_add_char(name, *at++);
        }
    }
    return at;
}

// A class as "Ljava/lang/String;", a primitive as one letter, and "[" before either for an array.
static const char *add_java_type(const char *at, struct buffer *name)
{
    static const char letters[] = "BCDFIJSZ";
    static const char *const primitives[] = {"byte", "char", "double", "float",
                                             "int",  "long", "short",  "boolean"};
    size_t dimensions = strspn(at, "[");
    at += dimensions;
    const char *letter = *at ? strchr(letters, *at) : NULL;
    if (letter) {
        buffer_add_string(name, primitives[letter - letters]);
    } else if (*at == 'L') {
        for (at++; *at != ';'; at++) {
            if (!*at || *at == ' ')
                return NULL;
            buffer_add_char(name, (char)(*at == '/' ? '.' : *at));
        }
    } else {
        return NULL;
    }
    while (dimensions--)
        buffer_add_string(name, "[]");
    return at + 1;
}

// "Ljava/lang/String;indexOf(II)I", as perf's JVMTI agent writes it. The return type is left out.
const char *demangle_java(const char *raw_name, struct buffer *name)
{
    const char *method = raw_name[0] == 'L' ? add_java_type(raw_name, name) : NULL;
    const char *open = method ? strchr(method, '(') : NULL;
    if (!open)
        return NULL;
    buffer_add_char(name, '.');
    buffer_add(name, method, open + 1 - method);
    const char *at = open + 1;
    while (at && *at != ')') {
        buffer_add_string(name, at > open + 1 ? ", " : "");
        at = add_java_type(at, name);
    }
    buffer_add_char(name, ')');
    return at ? at + strlen(at) : NULL;
}
