/* What some calls of a statement cost, and whether other calls were faster or slower. */
#ifndef IDXADVISE_EVIDENCE_TRAFFIC_H
#define IDXADVISE_EVIDENCE_TRAFFIC_H

/*
 * To count, a change in one call must exceed both the factor and the margin.  Pages repeat, but a
 * handful more or fewer matters to nobody.  Times do not, so only a wide gap counts.
 */
#define PAGES_FACTOR 1.25
#define PAGES_MARGIN 4
#define TIME_FACTOR 2.0
#define TIME_MARGIN_MS 5.0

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
