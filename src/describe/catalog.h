/* Lookups in the catalog for which the server has no call. */
#ifndef IDXADVISE_DESCRIBE_CATALOG_H
#define IDXADVISE_DESCRIBE_CATALOG_H

#include "compat.h"

extern List *catalog_rows(Oid catalog, Oid index, AttrNumber column, Oid value);
extern const char *qualified_name(Oid relid);

#endif
