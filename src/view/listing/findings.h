// What `hotloop why` knows of a listing's loops and instructions, where registers were counted.
#pragma once

#include "view/listing/listing.h"

// Fills in the listing's `spots`.
void listing_find_spots(struct listing *listing);

// Such as "512 iterations a pass, 1.9 ns each". It adds nothing for a loop that is no spot.
void add_loop_pace(struct buffer *text, const struct listing *listing, code_address header);

// Their titles, as in "Strided access, Division".
void add_loop_findings(struct buffer *text, const struct listing *listing, code_address header);
void add_instruction_findings(struct buffer *text, const struct listing *listing,
                              uint32_t instruction);
void add_line_findings(struct buffer *text, const struct listing *listing, const char *file,
                       uint32_t line);

// Adds what it reads or writes, after any earlier remark.
void add_instruction_access(struct buffer *remark, const struct listing *listing,
                            uint32_t instruction);
