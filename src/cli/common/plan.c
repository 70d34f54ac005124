/*
 * Picks the advice that "apply" and "migration" act on, and asks for its steps.
 *
 * The server plans the steps from its catalog.  The client reads their columns, and never
 * their SQL.
 */
#include "cli/client.h"

#include "cli/common/advice.h"
#include "cli/common/messages.h"
#include "cli/common/plan.h"
#include "cli/common/release_1_0.h"
#include "cli/common/text.h"

#define STEPS_SQL "SELECT * FROM " EXT "idx_advice_rollout($1::text, $2::int4) ORDER BY batch, step"

#define TENANT_STEPS_SQL                                                                           \
	"SELECT * FROM " EXT "idx_advice_tenant_rollout($1::text, $2::int4) ORDER BY batch, step"

#define TENANTS_SQL                                                                                \
	"SELECT * FROM jsonb_to_recordset($1::jsonb) AS t (table_name text, ddl text, replaces "       \
	"text[])"

/* The rows of idx_advice_rollout(), in order.  Batches may be NULL, for one. */
PGresult *
rollout_steps(Server *server, const char *ddl, const char *batches)
{
	return query(server, server_release(server) >= RELEASE(1, 1) ? STEPS_SQL : STEPS_1_0_SQL, ddl,
				 batches ? batches : "1");
}

/* Warns of an index or a remedy that a proof did not find to help.  True if there was no proof. */
bool
passes_proof(Row advice)
{
	bool passes =
		!has(advice, "proof_verdict") || strcmp(text_of(advice, "proof_verdict"), "helps") == 0;

	if (!passes)
		warn_that(NULL, "leaving out %s after its proof: %s", visible(text_of(advice, "heading")),
				  text_of(advice, "proof_summary"));
	return passes;
}

/* A remedy can be why an index is not advised, so the reader must know of it. */
void
mention_remedies(Server *server, const char *document, const char *hint)
{
	int count = PQntuples(remedy_rows(server, document));

	if (count > 0)
		put_message(psprintf("Leaving out %s, which \"" PROGRAM " report\" shows.",
							 counted(count, "remedy", "remedies")),
					hint);
}

/* An index is built even if one that it needs is left out, so the reader must know. */
static const char *
reason_for(Row advice)
{
	const char *reason = text_of(advice, "reason");

	if (has(advice, "pages_saved"))
		reason = psprintf("%s; its own gain is about %s", reason,
						  counted(number_of(advice, "pages_saved"), "page", "pages"));
	if (has(advice, "proof_summary"))
		reason = psprintf("%s; a proof found that %s", reason, text_of(advice, "proof_summary"));
	if (has(advice, "needed"))
		reason = psprintf("%s; it needs %s", reason, text_of(advice, "needed"));
	return visible(reason);
}

static void
add_planned(PlannedIndex **rollouts, int *count, PlannedIndex rollout)
{
	if (PQntuples(rollout.steps) == 0)
		return;
	*rollouts = pg_realloc(*rollouts, sizeof(PlannedIndex) * (*count + 1));
	(*rollouts)[(*count)++] = rollout;
}

/*
 * Lists the document's indexes that are to be built and have steps left.  Returns how many.
 * An index for tenants is listed for each of them, or else once, with steps that name no schema.
 */
int
rollouts_of(Server *server, const Options *options, const char *document, bool each_tenant,
			PlannedIndex **rollouts)
{
	PGresult *all = index_rows(server, document);
	int count = 0;

	*rollouts = NULL;

	/* With a limit of 0, as when --verify is resumed, there may well be advice. */
	if (PQntuples(all) == 0 &&
		(options->max_indexes == NULL || strtol(options->max_indexes, NULL, 10) > 0))
		foreach_row (line, summary_rows(server, document))
			say("%s", text_of(line, "sentence"));
	foreach_row (advice, all)
	{
		PlannedIndex rollout = {visible(text_of(advice, "heading")),
								text_of(advice, "table_name"),
								text_of(advice, "ddl"),
								reason_for(advice),
								.replaces = text_of(advice, "replaces"),
								.distributed = is_true(advice, "distributed"),
								.for_tenants = has(advice, "tenants") &&
											   strcmp(text_of(advice, "tenants"), "[]") != 0};

		if (!is_true(advice, "ready") && !options->include_not_ready)
			warn_that("To build it all the same, add --include-not-ready.",
					  "leaving out %s, which is not ready: %s", rollout.title,
					  text_of(advice, "caveat"));
		else if (!passes_proof(advice))
			continue;
		else if (rollout.for_tenants && each_tenant)
			foreach_row (tenant, query(server, TENANTS_SQL, text_of(advice, "tenants")))
			{
				rollout.table = text_of(tenant, "table_name");
				rollout.title =
					visible(psprintf("%s (%s)", rollout.table, text_of(advice, "index_columns")));
				rollout.ddl = text_of(tenant, "ddl");
				rollout.replaces = text_of(tenant, "replaces");
				rollout.steps = rollout_steps(server, rollout.ddl, options->batches);
				add_planned(rollouts, &count, rollout);
			}
		else
		{
			rollout.steps = rollout.for_tenants
								? query(server, TENANT_STEPS_SQL, rollout.ddl,
										options->batches ? options->batches : "1")
								: rollout_steps(server, rollout.ddl, options->batches);
			add_planned(rollouts, &count, rollout);
		}
	}
	return count;
}
