/*
 * The rule for whether a statement got faster or slower.  The client links it too.
 *
 * Pages repeat, while the time of real traffic also shows the server's load and its
 * locks.  So time counts only for a large change, and never alone makes a statement slower.
 */
#include "evidence/traffic.h"

#include <assert.h>
#include <stdbool.h>

/* With fewer calls on a side, one wait would decide, so time does not count. */
#define TIMED_CALLS 3

const char *const traffic_change_names[] = {[TRAFFIC_FASTER] = "faster",
											[TRAFFIC_SLOWER] = "slower",
											[TRAFFIC_UNCHANGED] = "unchanged",
											[TRAFFIC_NOT_RUN] = "not_run"};

/* All zero if there were no calls. */
Traffic
traffic_per_call(Traffic traffic)
{
	if (traffic.calls <= 0)
		return (Traffic){0};
	return (Traffic){1, traffic.pages / traffic.calls, traffic.ms / traffic.calls};
}

static bool
exceeds(double more, double less, double factor, double margin)
{
	return more > less * factor && more > less + margin;
}

TrafficChange
traffic_compare(Traffic before, Traffic after)
{
	assert(before.calls > 0);
	if (after.calls <= 0)
		return TRAFFIC_NOT_RUN;

	bool timed = before.calls >= TIMED_CALLS && after.calls >= TIMED_CALLS;

	before = traffic_per_call(before);
	after = traffic_per_call(after);

	/* An index scan can touch more pages than a sequential one, and still handle far fewer rows. */
	if ((timed && exceeds(before.ms, after.ms, TIME_FACTOR, TIME_MARGIN_MS)) ||
		exceeds(before.pages, after.pages, PAGES_FACTOR, PAGES_MARGIN))
		return TRAFFIC_FASTER;
	return exceeds(after.pages, before.pages, PAGES_FACTOR, PAGES_MARGIN) ? TRAFFIC_SLOWER
																		  : TRAFFIC_UNCHANGED;
}
