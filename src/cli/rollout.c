/* Picks the advice that "apply" and "migration" act on, and asks for its steps. */
#include "cli/client.h"

#include "cli/evidence.h"
#include "cli/messages.h"
#include "cli/rollout.h"
#include "cli/text.h"

/* The rows of idx_advice_rollout(), in order.  Batches may be NULL, for one. */
PGresult *
rollout_steps(Server *server, const char *ddl, const char *batches)
{
	return query(server,
				 "SELECT batch, sql FROM " EXT "idx_advice_rollout($1::text, $2::int4)"
				 " ORDER BY batch, step",
				 ddl, batches ? batches : "1");
}

/* Best first.  Returns how many. */
int
rollouts_plan(Server *server, const Options *options, Rollout **rollouts)
{
	PGresult *all = query(server, "SELECT * FROM " EXT "idx_advice" LIMITS, options->max_indexes,
						  options->max_size);
	int count = 0;

	*rollouts = pg_malloc(sizeof(Rollout) * PQntuples(all));
	foreach_row (advice, all)
	{
		Rollout rollout = {visible(psprintf("%s (%s)", text_of(advice, "table_name"),
											text_of(advice, "index_columns"))),
						   text_of(advice, "table_name"), text_of(advice, "ddl"),
						   visible(text_of(advice, "reason")), text_of(advice, "replaces")};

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
