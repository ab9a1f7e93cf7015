// Moved. This stays until its last user is changed.
#include "code/files/source_paths.h"
