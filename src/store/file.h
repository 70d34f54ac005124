/* The evidence file in the data directory. */
#ifndef IDXADVISE_STORE_FILE_H
#define IDXADVISE_STORE_FILE_H

#include "compat.h"

extern char *file_text(FILE *file);
extern void file_load(void);
extern bool file_save(void);

#endif
