/* The SQL function by which a Citus coordinator asks a worker about its shards. */
#include "api/rows.h"

#include "api/arguments.h"
#include "config/watch.h"
#include "drops/shards.h"
#include "shards/gather.h"

#define SUBJECTS_HINT "Give " ABOUT_EVIDENCE ", " ABOUT_PROFILES " or " ABOUT_INDEXES "."

SQL_FUNCTION(idx_advice_shards_1_1);

/* It shows a role only what an export and the server's own statistics do. */
Datum
idx_advice_shards_1_1(PG_FUNCTION_ARGS)
{
	const char *subject =
		TextDatumGetCString(required_argument(fcinfo, 0, "subject", SUBJECTS_HINT));

	if (strcmp(subject, ABOUT_INDEXES) == 0)
		PG_RETURN_JSONB_P(shard_counts());
	if (strcmp(subject, ABOUT_EVIDENCE) != 0 && strcmp(subject, ABOUT_PROFILES) != 0)
		ereport(ERROR, errcode(ERRCODE_INVALID_PARAMETER_VALUE),
				errmsg("unknown subject \"%s\"", subject), errhint(SUBJECTS_HINT));
	api_begin();

	Watched watched = who_is_watched();

	PG_RETURN_JSONB_P(shard_evidence(strcmp(subject, ABOUT_PROFILES) == 0,
									 watched.database || watched.roles.count > 0));
}
