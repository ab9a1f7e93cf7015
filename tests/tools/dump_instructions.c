// Decodes raw bytes and prints a line for each instruction, with tabs between its address, text,
// flow, target, reference, traits, vector width, and the part of the text that is an address.
#include "base/file.h"
#include "base/text.h"
#include "isa/decoder.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

static void print_address(bool is_known, code_address address)
{
    printf(is_known ? "\t%" PRIx64 : "\t", address);
}

static void print(const struct instruction *instruction, const struct instruction_text *text)
{
    static const char *const flows[] = {"next",   "conditional", "jump", "call",
                                        "return", "system-call", "trap", "invalid"};
    static const char *const traits[] = {"load", "store", "float", "divide", "atomic", "padding"};
    printf("%" PRIx64 "\t%s\t%s", instruction->address, text->text, flows[instruction->flow]);
    print_address(instruction->has_target, instruction->target);
    print_address(instruction->has_reference, instruction->reference);
    putchar('\t');
    for (size_t i = 0; i < ARRAY_LENGTH(traits); i++)
        if (instruction->traits >> i & 1)
            printf("%s ", traits[i]);
    printf("\t%u\t%.*s\n", instruction->vector_bits, text->address_length,
           text->text + text->address_start);
}

int main(int count, char **arguments)
{
    struct mapped_file file;
    if (count != 5 || !file_map(arguments[3], &file)) {
        fputs("usage: dump_instructions ARCHITECTURE att|intel FILE HEX_ADDRESS\n", stderr);
        return 2;
    }
    struct decoder *decoder = NULL;
    struct error *error =
        decoder_create(architecture_from_name(arguments[1]),
                       text_equals(arguments[2], "intel") ? SYNTAX_INTEL : SYNTAX_ATT, &decoder);
    if (error) {
        fprintf(stderr, "%s\n", error->message);
        error_destroy(error);
        return 1;
    }
    code_address start = strtoull(arguments[4], NULL, 16);
    struct instruction instruction;
    for (size_t offset = 0; offset < file.bytes.size; offset += instruction.length) {
        struct instruction_text text;
        decoder_decode(decoder, bytes_from(file.bytes, offset), start + offset, &instruction);
        decoder_print(decoder, bytes_from(file.bytes, offset), start + offset, &text);
        print(&instruction, &text);
    }
    decoder_destroy(decoder);
    file_unmap(&file);
    return 0;
}
