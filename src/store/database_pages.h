/* The server's own count of the pages that this database has touched. */
#ifndef IDXADVISE_STORE_DATABASE_PAGES_H
#define IDXADVISE_STORE_DATABASE_PAGES_H

#include "compat.h"

extern int64 database_pages(void);

#endif
