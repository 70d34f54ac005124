/* Makes the text of a statement, as a host reports it, into one that can be analyzed. */
#ifndef IDXADVISE_INGEST_REPAIR_H
#define IDXADVISE_INGEST_REPAIR_H

#include "compat.h"

extern const char *with_declared_types(const char *statement, const char *query);
extern const char *repair_text(const char *text, bool has_values);
extern const char *fill_parameters(const char *text, int count, const char *const *literals);

#endif
