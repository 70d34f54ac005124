/*
 * Decides which of the indexes that have no scan here are called unused.
 *
 * Every node that was asked must have counted no scan, for pg_idxadvise.unused_after.
 * Holding an index back is always safe, since no listed index relies on another.
 */
#include "drops/drop_report.h"

#include "miscadmin.h"
#include "utils/timestamp.h"

#include "config/settings.h"
#include "drops/counters.h"

/* How long an index without scans must still wait to be called unused, rounded up. */
int64
seconds_left(const Drop *drop)
{
	int64 left = drop->unused_since + unused_after() - GetCurrentTimestamp();

	return left > 0 ? (left + USECS_PER_SEC - 1) / USECS_PER_SEC : 0;
}

/* Rounded up, in the largest unit of which there are more than two. */
static const char *
duration_text(int64 seconds)
{
	static const struct
	{
		int64 seconds;
		const char *name;
	} units[] = {{SECS_PER_DAY, "days"}, {SECS_PER_HOUR, "hours"}, {SECS_PER_MINUTE, "minutes"}};

	for (int i = 0; i < lengthof(units); i++)
		if (seconds > 2 * units[i].seconds)
			return psprintf(INT64_FORMAT " %s", (seconds + units[i].seconds - 1) / units[i].seconds,
							units[i].name);
	return seconds > 1 ? psprintf(INT64_FORMAT " seconds", seconds) : "1 second";
}

static const char *
waiting_notice(const List *waiting)
{
	int64 soonest = PG_INT64_MAX;

	foreach_ptr (const Drop, drop, waiting)
	{
		int64 left = seconds_left(drop);

		soonest = Min(soonest, left);
	}
	if (list_length(waiting) == 1)
		return psprintf("1 index has no scan so far, and can be called unused in %s",
						duration_text(soonest));
	return psprintf("%d indexes have no scan so far, and the first can be called unused in %s",
					list_length(waiting), duration_text(soonest));
}

/*
 * Has each of the other nodes counted no scan either?  Then the index has been unused
 * only since the latest time at which one of them began to count.
 */
static bool
all_agree(const List *answers, const ClusterNode *here, Drop *drop)
{
	ListCell *theirs;

	CHECK_FOR_INTERRUPTS();
	foreach_ptr (const NodeAnswer, answer, answers)
	{
		/* A standby cannot read an unlogged table. */
		if (drop->unlogged && answer->node != NULL && answer->node->is_standby &&
			node_follows(answer->node, here))
			continue;
		foreach (theirs, answer->unscanned)
			if (strcmp(((Drop *) lfirst(theirs))->index_name, drop->index_name) == 0)
				break;
		if (theirs == NULL)
			return false;
		drop->unused_since = Max(drop->unused_since, ((Drop *) lfirst(theirs))->unused_since);
	}
	return true;
}

/* Says why an index that these nodes have not scanned may still be in use. */
static List *
warnings_of(ClusterNode *here, const List *answers)
{
	List *nodes = list_make1(here);
	List *outdated = NIL;

	foreach_ptr (const NodeAnswer, answer, answers)
	{
		if (answer->node != NULL)
			nodes = lappend(nodes, answer->node);
		else
			outdated = lappend(outdated,
							   psprintf("%s needs version 1.1 of the extension and of its library, "
										"and no index is called unused until it has them",
										answer->name));
	}
	return outdated != NIL ? outdated : nodes_unaccounted_for(nodes);
}

/* "answers" has a NodeAnswer for each other node that the client asked. */
DropReport
drop_report(List *answers)
{
	DropReport report = {.node = node_here()};
	const ClusterCounts *cluster = cluster_counts();
	bool counted = counters_are_kept() && (cluster == NULL || cluster->kept);
	bool any_unscanned = false;

	foreach_ptr (Drop, drop, find_drops(counted, cluster))
	{
		bool unscanned = drop->unused_since != 0;

		any_unscanned |= unscanned;
		if (unscanned && !all_agree(answers, report.node, drop))
			continue;
		if (unscanned && seconds_left(drop) > 0)
			report.waiting = lappend(report.waiting, drop);
		else
			report.drops = lappend(report.drops, drop);
	}
	if (!counted)
		report.notice = "unused indexes cannot be found while track_counts is off";
	else if (report.waiting != NIL)
		report.notice = waiting_notice(report.waiting);
	if (any_unscanned)
		report.warnings =
			list_concat(warnings_of(report.node, answers), cluster != NULL ? cluster->gaps : NIL);
	return report;
}
