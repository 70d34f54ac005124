/* Writes keys, quals and indexes as SQL.  Reads no catalog. */
#ifndef IDXADVISE_DESCRIBE_DEPARSE_H
#define IDXADVISE_DESCRIBE_DEPARSE_H

#include "compat.h"

#include "base/figures.h"
#include "evidence/index.h"

extern const char *quote_name(const char *schema, const char *name);
extern const char *quote_table(const char *schema, const char *name);
extern const char *deparse_keys(const Key *keys, int count, bool with_classes);
extern const char *deparse_quals(const TableScan *scan);
extern const char *deparse_qual(const Qual *qual);
extern char *deparse_hypertable_index(const IndexDef *index, const char *schema, const char *table);
extern const char *deparse_index(const IndexDef *index, const char *schema, const char *table,
								 bool concurrently);
extern char *choose_index_name(const IndexDef *index, const char *table, int attempt);

#endif
