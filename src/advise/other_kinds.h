/* Kinds of index that could serve a scan, but that are never advised. */
#ifndef IDXADVISE_ADVISE_OTHER_KINDS_H
#define IDXADVISE_ADVISE_OTHER_KINDS_H

#include "compat.h"

#include "search/workload.h"

extern void use_approximate_class(Qual *nearest, Oid type, Oid op);
extern const char *approximate_index_command(const Table *table, const TableScan *scan);
extern const char *other_kind_for_qual(const TableScan *scan, const Qual *qual);
extern const char *other_kind_for_order(const TableScan *scan);

#endif
