/* Writes keys, terms and indexes as SQL.  Reads no catalog. */
#ifndef IDXADVISE_DESCRIBE_DEPARSE_H
#define IDXADVISE_DESCRIBE_DEPARSE_H

#include "compat.h"

#include "evidence/index.h"

extern const char *spell_name(const char *schema, const char *name);
extern const char *spell_table(const char *schema, const char *name);
extern const char *spell_keys(const Key *keys, int count, bool with_classes);
extern const char *spell_conditions(const TableScan *scan);
extern const char *spell_term(const Term *term);
extern const char *spell_index(const IndexDef *index, const char *schema, const char *table,
							   bool concurrently);
extern char *spell_index_name(const IndexDef *index, const char *table, int attempt);
extern const char *spell_count(double count);

#endif
