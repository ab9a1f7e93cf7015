// What a loaded image says of its functions' names, beyond the one name of a `struct symbol`.
#pragma once

#include "base/buffer.h"
#include "base/string_pool.h"
#include "code/image/image.h"

// Whether code/names/name_suffix.h applies. In Go and in generated code a dot is part of the name.
bool image_has_name_suffixes(const struct image *image);

// As demangle, and also for Ada if the image holds any.
bool image_demangle(struct image *image, const char *raw_name, struct buffer *name);

// Appends the other raw names of a function.
void image_list_aliases(const struct image *image, const struct symbol *function,
                        struct string_pool *strings, string_list *aliases);

// What may tell a function from others of its demangled `name`: the type arguments of a Rust
// instance, or the source file of a static function. NULL if there is neither.
const char *image_function_mark(struct image *image, const struct symbol *function,
                                const char *name);

// Appends the demangled names of the other functions that have this one's very code, as they do
// after a linker's identical code folding. Mere spellings of its own name are left out.
void image_list_folded(struct image *image, const struct symbol *function,
                       struct string_pool *strings, string_list *names);
