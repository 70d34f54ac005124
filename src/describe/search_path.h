/* Finds the functions that work only under their caller's search_path. */
#ifndef IDXADVISE_DESCRIBE_SEARCH_PATH_H
#define IDXADVISE_DESCRIBE_SEARCH_PATH_H

#include "compat.h"

extern const char *search_path_reliance(Node *expression);

#endif
