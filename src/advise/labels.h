/* Names things to a person. */
#ifndef IDXADVISE_ADVISE_LABELS_H
#define IDXADVISE_ADVISE_LABELS_H

#include "advise/advising.h"

extern const char *free_index_name(const IndexDef *index, const char *table, const List *relids,
								   const List *taken);
extern const char *index_heading(const char *schema, const char *table, IndexDef index);
extern const char *short_id(const char *text);
extern const char *candidate_label(const Candidate *candidate);
extern const char *statement_label(const StatementInfo *info);
extern const char *scan_type_name(ScanType type);
extern double rounded(double value);

#endif
