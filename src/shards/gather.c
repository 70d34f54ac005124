/*
 * Gathers the evidence of a Citus cluster on its coordinator.
 *
 * Each node records the statements on its own shards, as it would on any table.  The coordinator
 * asks for those records at each call and keeps none, so it shows no role more than the workers
 * do.  It then advises as a small copy of a database does, from the profiles of the shards.
 */
#include "shards/gather.h"

#include "utils/fmgrprotos.h"

#include "base/scratch.h"
#include "config/settings.h"
#include "evidence/forget.h"
#include "families/citus_workers.h"
#include "profile/imported.h"
#include "shards/profiles.h"
#include "shards/rename.h"
#include "store/evidence.h"
#include "store/format_read.h"
#include "store/visible.h"

/* A key of a reply, from a worker whose new connections do not load the library. */
#define UNWATCHED "unwatched"

typedef struct Gathered
{
	Record *records;
	int count;
	List *profiles; /* a ProfileSet of each node */
} Gathered;

static Jsonb *
profiles_here(void)
{
	ProfileSet profiles = shard_profiles_take();

	return format_parse(profiles_json(&profiles));
}

static Jsonb *
joined(Jsonb *one, Jsonb *other)
{
	return DatumGetJsonbP(
		DirectFunctionCall2(jsonb_concat, JsonbPGetDatum(one), JsonbPGetDatum(other)));
}

/* What a worker tells its coordinator, in the format of an export. */
Jsonb *
shard_evidence(bool with_profiles, bool watched)
{
	Jsonb *reply = format_parse(evidence_dump(evidence_database(), record_is_visible));

	if (!watched)
		reply = joined(reply, format_parse("{\"" UNWATCHED "\": true}"));
	return with_profiles ? joined(reply, profiles_here()) : reply;
}

static const ProfileSource *
add_profiles(Gathered *gathered, Jsonb *document)
{
	MemoryContext callers = MemoryContextSwitchTo(imported_memory());
	ProfileSet *set = palloc(sizeof(ProfileSet));

	*set = profiles_read(document);
	MemoryContextSwitchTo(callers);
	gathered->profiles = lappend(gathered->profiles, set);
	return set->source;
}

/* It is planned again under the worker's settings, and its own come after those. */
static void
add_settings(Example *example, const ProfileSource *worker)
{
	Example own = *example;

	example->settings = NULL;
	example->nsettings = 0;
	for (int s = 0; s < worker->nsettings; s++)
		APPEND(example->settings, example->nsettings) = worker->settings[s];
	for (int s = 0; s < own.nsettings; s++)
		APPEND(example->settings, example->nsettings) = own.settings[s];
}

/* A worker's other tables are left out: the coordinator may have one of the same name. */
static void
add_worker(Gathered *gathered, const WorkerReply *reply, bool with_profiles)
{
	Scratch scratch = scratch_begin();
	Jsonb *document = format_parse(reply->text);

	scratch_leave(scratch);
	if (getKeyJsonValueFromContainer(&document->root, UNWATCHED, strlen(UNWATCHED), NULL) != NULL)
		ereport(WARNING,
				errmsg("Citus worker %s is not watched, so statements on its shards may be missing",
					   reply->worker),
				errhint("Call idx_advice_watch() on the coordinator."));

	const ProfileSource *worker = with_profiles ? add_profiles(gathered, document) : NULL;
	int count = format_records(document);

	for (int n = 0; n < count; n++)
	{
		Record record = format_read_nth(document, n);
		Statement *statement = record.statement;

		CHECK_FOR_INTERRUPTS();
		record.database = evidence_database();
		record.database_pages = 0; /* it was the worker's count */
		if (record.measure != NULL || record.calls == 0 || !record_is_visible(&record) ||
			!rename_shards(&record))
			continue;
		if (!setting_keep_values)
			record_forget_values(&record);
		if (worker != NULL && statement != NULL && statement->example != NULL)
		{
			add_settings(statement->example, worker);
			for (int e = 0; e < statement->nother_examples; e++)
				add_settings(&statement->other_examples[e], worker);
		}
		APPEND(gathered->records, gathered->count) = record;
	}
	scratch_end(scratch);
}

static int
by_id_newest_first(const void *left, const void *right)
{
	const Record *a = left;
	const Record *b = right;

	ORDER_BY(strcmp(a->database, b->database));
	ORDER_BY(COMPARE(a->id, b->id));
	return COMPARE(b->calls, a->calls);
}

/* A worker that began as a clone of another has that one's records, as has one that imported. */
static void
count_each_once(Gathered *gathered)
{
	Record *records = gathered->records;
	int kept = 0;

	if (gathered->count > 1)
		qsort(records, gathered->count, sizeof(Record), by_id_newest_first);
	for (int r = 0; r < gathered->count; r++)
		if (kept == 0 || records[r].id != records[kept - 1].id ||
			strcmp(records[r].database, records[kept - 1].database) != 0)
			records[kept++] = records[r];
	gathered->count = kept;
}

/*
 * As visible_evidence_of_any_age.  With profiles, Citus's tables have those of their shards until
 * the next imported_refresh, and can be advised on.
 */
Evidence
cluster_evidence(const char *database, TimestampTz since, bool with_profiles)
{
	if (with_profiles && citus_node() == CITUS_WORKER)
		ereport(NOTICE, errmsg("this is a Citus worker, which knows only of its own shards"),
				errhint("Ask the coordinator, whose advice is for whole tables."));
	if (all_shards() == NIL || !speaks_for_workers())
		return visible_evidence_of_any_age(database, since);

	List *replies = ask_about_shards(with_profiles ? ABOUT_PROFILES : ABOUT_EVIDENCE);
	Gathered gathered = {0};
	Record *own;
	int nown = visible_records(database, &own);

	for (Record *record = own; record < own + nown; record++)
	{
		if (strcmp(record->database, evidence_database()) == 0)
			rename_shards(record);
		APPEND(gathered.records, gathered.count) = *record;
	}
	foreach_ptr (const WorkerReply, reply, replies)
		add_worker(&gathered, reply, with_profiles);
	count_each_once(&gathered);
	if (with_profiles)
	{
		add_profiles(&gathered, profiles_here());

		MemoryContext callers = MemoryContextSwitchTo(imported_memory());

		shard_profiles_use(gathered.profiles);
		MemoryContextSwitchTo(callers);
	}
	return evidence_of_records(gathered.records, gathered.count, since);
}

/* Only the profiles, for a statement that has not run. */
void
cluster_profiles(void)
{
	if (all_shards() != NIL)
		cluster_evidence(evidence_database(), DT_NOBEGIN, true);
}
