// Which source files may leave this machine, in a web page or an archive.
//
// A recording and its binaries can name any file, so being named is not enough. Once symbolic links
// are resolved, the file must have the extension of source code and lie in one of these:
//
//   - the directory in which it was compiled;
//   - the source tree of that directory: a folder above it that is under version control or has a
//     build file, or the one that CMake was configured with;
//   - a target of --source-map;
//   - a system include folder.
//
// A folder that is no project's own, such as /, /tmp or a home, is never a source tree. As a
// compilation directory it vouches only for the files directly in it.
// What came out of an archive has been shared already. The recorder notes which of the files that
// it keeps pass these rules.
#pragma once

#include "code/source/source_file.h"

bool has_source_extension(const char *path);

// Why the file stays here, worded to follow its path ("has no extension of source code"); NULL if
// it may be shared. `file` is what source_files_find gave for `name` of `image`.
const char *source_sharing_obstacle(const struct search_paths *search, struct image *image,
                                    const char *name, const struct source_file *file);
