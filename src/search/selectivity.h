/* How many rows a set of a demand's quals keeps. */
#ifndef IDXADVISE_SEARCH_SELECTIVITY_H
#define IDXADVISE_SEARCH_SELECTIVITY_H

#include "search/workload.h"

extern void demand_calibrate(Demand *demand);
extern QualSet demand_quals(const Demand *demand, int join, int or_clause, int arm);
extern double demand_selectivity(const Demand *demand, QualSet quals);
extern bool qual_keeps_nearly_all(const Qual *qual);
extern bool scan_stops_early(const ScanCounts *counts);

#endif
