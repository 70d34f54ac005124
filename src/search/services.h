/* Pools the candidates of a table, and finds what each does for each demand. */
#ifndef IDXADVISE_SEARCH_SERVICES_H
#define IDXADVISE_SEARCH_SERVICES_H

#include "search/workload.h"

extern bool helps_enough(const Demand *demand, Prediction prediction);
extern void table_prepare(Table *table);
extern Service *candidate_service(const Candidate *candidate, int demand, int arm);

#endif
