/*
 * Picks the advice that "apply" and "migration" act on, and asks for its steps.
 *
 * The server plans the steps from its catalog.  The client reads their columns, and never
 * their SQL.
 */
#include "cli/client.h"

#include "cli/common/messages.h"
#include "cli/common/plan.h"
#include "cli/common/release_1_0.h"
#include "cli/common/text.h"

#define STEPS_SQL "SELECT * FROM " EXT "idx_advice_rollout($1::text, $2::int4) ORDER BY batch, step"

/* The rows of idx_advice_rollout(), in order.  Batches may be NULL, for one. */
PGresult *
rollout_steps(Server *server, const char *ddl, const char *batches)
{
	return query(server, server_release(server) >= RELEASE(1, 1) ? STEPS_SQL : STEPS_1_0_SQL, ddl,
				 batches ? batches : "1");
}

/* Lists the advised indexes that have steps left, best first.  Returns how many. */
int
rollouts_plan(Server *server, const Options *options, PlannedIndex **rollouts)
{
	PGresult *all = query(server, "SELECT * FROM " EXT "idx_advice" LIMITS, options->max_indexes,
						  options->max_size);
	int count = 0;

	*rollouts = pg_malloc(sizeof(PlannedIndex) * PQntuples(all));
	foreach_row (advice, all)
	{
		PlannedIndex rollout = {visible(psprintf("%s (%s)", text_of(advice, "table_name"),
												 text_of(advice, "index_columns"))),
								text_of(advice, "table_name"), text_of(advice, "ddl"),
								visible(text_of(advice, "reason")), advice};

		/* An index is built even if one that it needs is left out, so the reader must know. */
		if (server_release(server) >= RELEASE(1, 1))
		{
			rollout.reason = psprintf("%s; its own gain is about %s", rollout.reason,
									  counted(number_of(advice, "est_own_pages"), "page", "pages"));
			foreach_row (needed, items_of(server, advice, "needs"))
				rollout.reason =
					psprintf("%s; it needs %s", rollout.reason, visible(text_of(needed, "item")));
		}
		if (!is_true(advice, "ready") && !options->include_not_ready)
		{
			warn_that("To build it all the same, add --include-not-ready.",
					  "leaving out %s, which is not ready: %s", rollout.title,
					  text_of(advice, "caveat"));
			continue;
		}
		rollout.steps = rollout_steps(server, rollout.ddl, options->batches);
		if (PQntuples(rollout.steps) > 0)
			(*rollouts)[count++] = rollout;
	}
	return count;
}
