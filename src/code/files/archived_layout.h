// What an archive keeps of each file that a FreeBSD log maps: enough to lay out the mappings, so
// that a file in which nothing ran can stay behind.
#pragma once

#include "code/files/freebsd_file.h"

void layout_note(struct finder *finder, struct manifest_key key, const struct freebsd_file *file);

// Without a path if the archive has none that is usable.
const struct freebsd_file *layout_recall(const struct finder *finder, struct manifest_key key,
                                         struct arena *arena);
