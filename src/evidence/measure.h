/* The tables and indexes of a measure. */
#ifndef IDXADVISE_EVIDENCE_MEASURE_H
#define IDXADVISE_EVIDENCE_MEASURE_H

#include "evidence/record.h"

extern MeasuredIndex *measured_index(const MeasuredTable *table, int64_t id);
extern MeasuredTable *measured_table(const Measure *measure, const MeasuredTable *like);
extern MeasuredTable *measure_table(Measure *measure, const char *schema, const char *name);
extern void measured_table_merge(MeasuredTable *into, const MeasuredTable *table);

#endif
