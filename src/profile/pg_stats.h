/* Converts between a row of pg_statistic and the form that the view pg_stats gives it. */
#ifndef IDXADVISE_PROFILE_PG_STATS_H
#define IDXADVISE_PROFILE_PG_STATS_H

#include "store/profiles.h"

#include "commands/vacuum.h"

extern ColumnProfile statistics_to_profile(HeapTuple statistics);
extern HeapTuple statistics_from_profile(const ColumnProfile *column, Oid type, Oid collation,
										 bool for_planner);
extern HeapTuple statistics_from_analysis(const VacAttrStats *stats);

#endif
