/* Names a relation as SQL. */
#ifndef IDXADVISE_DESCRIBE_CATALOG_H
#define IDXADVISE_DESCRIBE_CATALOG_H

#include "lookups.h"

extern const char *qualified_name(Oid relid);

#endif
