// Finds ELF symbols by address without sorting them.
//
// A profile asks for a few hundred of up to millions of symbols. So one pass only chains each
// symbol into a bucket for its range of addresses, and a lookup reads the few in one bucket.
#pragma once

#include "base/once.h"
#include "code/symbols/alias.h"
#include "code/symbols/symbol.h"
#include "code/symbols/symbol_table.h"

enum {
    MAX_INDEXED_TABLES = 2
};

struct symbol_index {
    struct symbol_table tables[MAX_INDEXED_TABLES];
    VECTOR(struct indexed_section) sections; // by address
    struct symbol_bucket *buckets;
    unsigned bucket_shift;
    uint32_t *next; // by symbol number, which runs on through the tables; zero ends a chain

    struct once ada_once;
    bool has_ada;
};

// Indexes the symbols in sections that hold code, or else in those that hold data. Only the first
// table's file needs to have all sections; the second table may be empty.
void symbol_index_init(struct symbol_index *index,
                       const struct symbol_table tables[MAX_INDEXED_TABLES], bool is_for_code);
void symbol_index_deinit(struct symbol_index *index);

enum symbol_match {
    NO_SYMBOL,
    SIZED_SYMBOL,
    UNSIZED_SYMBOL
};

// The innermost sized symbol that covers `address`, or else one without a size, which reaches to
// the next symbol in its section. The name still has its version. A zeroed index finds nothing.
enum symbol_match symbol_index_find(const struct symbol_index *index, code_address address,
                                    struct symbol *symbol);

// The name of a symbol that starts at `address`, or NULL. An ifunc shares its address with its
// resolver, and goes first.
const char *symbol_index_name_at(const struct symbol_index *index, code_address address);

// Whether a symbol that is not local starts at `address` and has this name, whatever its version.
bool symbol_index_exports(const struct symbol_index *index, code_address address,
                          struct bytes name);

// Appends the names of the symbols that start where `function` does, except for its own name.
void symbol_index_list_aliases(const struct symbol_index *index, const struct symbol *function,
                               alias_list *aliases);

// The source file of the local symbol that starts at `address`, or NULL.
const char *symbol_index_file_at(const struct symbol_index *index, code_address address);

// Whether any symbol defines or calls a function of GNAT's runtime. The first call reads all names.
bool symbol_index_has_ada(struct symbol_index *index);

// Where the first symbol after `address` begins, if that is before `limit`; else `limit`.
code_address symbol_index_next_start(const struct symbol_index *index, code_address address,
                                     code_address limit);
