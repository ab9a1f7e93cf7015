// An archive, from its tar headers to what a command prints of its recordings, binaries and source.
// The input is a byte that chooses the command, and then a tar file.
#include "harness.h"

#include "base/buffer.h"

#include <stdio.h>
#include <zstd.h>

enum {
    BLOCK_SIZE = 512,
    CHECKSUM_OFFSET = 148,
    CHECKSUM_SIZE = 8,
    MAGIC_OFFSET = 257
};

// seeds.py knows how many there are.
static const struct question {
    const struct command *command;
    const char *words;
} questions[] = {
    {&overview_command, ""},
    {&info_command, ""},
    {&report_command, "--children --sort=comm,dso,sym,srcline,inline --format=csv"},
    {&annotate_command, "--all --open-inlined --arrows=all"},
    {&annotate_command, "--format=json"},
    {&calls_command, "--bottom-up"},
    {&branches_command, ""},
    {&script_command, ""},
    {&export_command, "--to=html"},
    {&export_command, "--to=svg"},
    {&export_command, "--to=firefox"},
    {&export_command, "--to=pprof"},
    {&export_command, "--to=trace"},
    {&export_command, "--to=llvm-sample"},
    {&why_command, "--percent-limit=0"},
};

// Or libarchive would refuse every header that the fuzzer changes.
static void mend_checksum(uint8_t *block)
{
    if (!bytes_start_with((struct bytes){block + MAGIC_OFFSET, BLOCK_SIZE - MAGIC_OFFSET}, "ustar"))
        return;
    memset(block + CHECKSUM_OFFSET, ' ', CHECKSUM_SIZE);
    unsigned sum = 0;
    for (size_t i = 0; i < BLOCK_SIZE; i++)
        sum += block[i];
    snprintf((char *)block + CHECKSUM_OFFSET, CHECKSUM_SIZE, "%06o", sum);
}

static const char *as_archive(struct bytes given)
{
    SCOPED_BUFFER struct buffer tar = {0};
    buffer_add(&tar, given.data, given.size);
    for (size_t at = 0; at + BLOCK_SIZE <= tar.count; at += BLOCK_SIZE)
        mend_checksum((uint8_t *)tar.items + at);
    size_t room = ZSTD_compressBound(tar.count);
    SCOPED_FREE uint8_t *packed = allocate(room, 1);
    return as_file((struct bytes){packed, ZSTD_compress(packed, room, tar.items, tar.count, -1)});
}

void fuzz(struct bytes input)
{
    if (!input.size)
        return;
    const struct question *question = &questions[input.data[0] % ARRAY_LENGTH(questions)];
    run_command(question->command, "--jobs=1 --input=%s %s", as_archive(bytes_from(input, 1)),
                question->words);
}
