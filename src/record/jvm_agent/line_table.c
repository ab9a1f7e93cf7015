#include "record/jvm_agent/line_table.h"

#include "format/jit/agent_dump.h"
#include "record/jvm_agent/method.h"

#include <jvmticmlr.h>
#include <stdlib.h>
#include <string.h>

enum {
    MAX_SCOPES = 2048 // code in further inlined calls counts towards the line that makes the call
};

struct scope {
    struct method method;
    uint32_t caller;
    jint call_index; // of the caller's bytecode
};

struct entry {
    uint64_t address;
    uint32_t line, scope;
};

struct table {
    jvmtiEnv *jvmti;
    struct scope *scopes;
    uint32_t scope_count;
    struct entry *entries;
    uint64_t entry_count;
};

static bool add_scope(struct table *table, jmethodID method, uint32_t caller, jint call_index)
{
    if (table->scope_count == MAX_SCOPES)
        return false;
    struct scope *scope = &table->scopes[table->scope_count];
    *scope = (struct scope){.caller = caller, .call_index = call_index};
    bool is_known = method_init(&scope->method, table->jvmti, method);
    if (is_known)
        table->scope_count++;
    else
        method_deinit(&scope->method, table->jvmti);
    return is_known;
}

// Zero if it cannot be described.
static uint32_t scope_of_call(struct table *table, jmethodID method, uint32_t caller,
                              jint call_index)
{
    for (uint32_t id = caller + 1; id < table->scope_count; id++) {
        const struct scope *scope = &table->scopes[id];
        if (scope->method.id == method && scope->caller == caller &&
            scope->call_index == call_index)
            return id;
    }
    return add_scope(table, method, caller, call_index) ? table->scope_count - 1 : 0;
}

// The innermost frame comes first, and the compiled method last.
static void add_entry(struct table *table, const void *start, const PCStackInfo *stack)
{
    uint32_t scope = 0;
    jint frame = stack->numstackframes - 1;
    for (; frame > 0; frame--) {
        uint32_t callee =
            scope_of_call(table, stack->methods[frame - 1], scope, stack->bcis[frame]);
        if (!callee)
            break;
        scope = callee;
    }
    uint32_t line = frame < 0 ? 0 : method_line(&table->scopes[scope].method, stack->bcis[frame]);
    const struct entry *last = table->entry_count ? &table->entries[table->entry_count - 1] : NULL;
    if (!last || last->line != line || last->scope != scope)
        table->entries[table->entry_count++] =
            (struct entry){.address = (uintptr_t)start, .line = line, .scope = scope};
}

static void write_text(FILE *output, const char *text)
{
    fwrite(text, 1, strlen(text) + 1, output);
}

static void write_table(FILE *output, const struct table *table, const void *code)
{
    fwrite((uint64_t[]){(uintptr_t)code, table->entry_count}, sizeof(uint64_t), 2, output);
    const char *last_file = "";
    for (uint64_t i = 0; i < table->entry_count; i++) {
        const char *file = table->scopes[table->entries[i].scope].method.file;
        fwrite(&table->entries[i], sizeof *table->entries, 1, output);
        write_text(output, *file && strcmp(file, last_file) == 0 ? "\xff" : file);
        last_file = file;
    }
    fwrite(&table->scope_count, sizeof table->scope_count, 1, output);
    for (uint32_t id = 0; id < table->scope_count; id++) {
        const struct scope *scope = &table->scopes[id];
        const struct method *caller = &table->scopes[scope->caller].method;
        struct agent_dump_scope fixed = {.caller = scope->caller,
                                         .call_line =
                                             id ? method_line(caller, scope->call_index) : 0,
                                         .first_line = method_line(&scope->method, 0)};
        fwrite(&fixed, sizeof fixed, 1, output);
        write_text(output, scope->method.name);
        write_text(output, scope->method.file);
    }
}

bool write_line_table(FILE *output, jvmtiEnv *jvmti, jmethodID method, const void *code,
                      const void *compile_info)
{
    const jvmtiCompiledMethodLoadRecordHeader *header = compile_info;
    while (header && header->kind != JVMTI_CMLR_INLINE_INFO)
        header = header->next;
    const jvmtiCompiledMethodLoadInlineRecord *record = (const void *)header;
    if (!record || record->numpcs <= 0)
        return false;
    struct table table = {.jvmti = jvmti,
                          .scopes = malloc(MAX_SCOPES * sizeof *table.scopes),
                          .entries = malloc((record->numpcs + 1U) * sizeof *table.entries)};
    bool is_known = table.scopes && table.entries && add_scope(&table, method, 0, 0);
    if (is_known) {
        // HotSpot gives the address at which a piece of code ends, such as a return address.
        const void *start = code;
        for (jint i = 0; i < record->numpcs; start = record->pcinfo[i++].pc)
            add_entry(&table, start, &record->pcinfo[i]);
        add_entry(&table, start, &(PCStackInfo){0});
        write_table(output, &table, code);
    }
    for (uint32_t id = 0; id < table.scope_count; id++)
        method_deinit(&table.scopes[id].method, jvmti);
    free(table.scopes);
    free(table.entries);
    return is_known;
}
