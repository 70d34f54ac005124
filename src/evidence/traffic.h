/* What some calls of a statement cost, and whether other calls were faster or slower. */
#ifndef IDXADVISE_EVIDENCE_TRAFFIC_H
#define IDXADVISE_EVIDENCE_TRAFFIC_H

/* Totals, not averages. */
typedef struct Traffic
{
	double calls;
	double pages;
	double ms;
} Traffic;

typedef enum TrafficChange
{
	TRAFFIC_FASTER,
	TRAFFIC_SLOWER,
	TRAFFIC_UNCHANGED,
	TRAFFIC_NOT_RUN
} TrafficChange;

extern const char *const traffic_change_names[];

extern Traffic traffic_per_call(Traffic traffic);
extern TrafficChange traffic_compare(Traffic before, Traffic after);

#endif
