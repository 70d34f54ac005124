/*
 * The statements found in logs, each with its count and a few of its executions.
 *
 * Statements are told apart as the extension does it, by their text without its values.  Of each
 * we keep the slowest execution, which shows the worst plan, and a uniform sample, which shows the
 * usual values.  So memory follows the distinct statements, and most entries are only counted:
 * a plan is converted only when its execution is kept.
 */
#include "cli/client.h"

#include "common/hashfn.h"
#include "common/logging.h"

#include "cli/common/json.h"
#include "cli/logs/plans.h"
#include "cli/logs/statements.h"
#include "cli/logs/workload.h"

#define SAMPLED_RUNS 4

/* Longer ones are bulk loads. */
#define MAX_STATEMENT_BYTES (1024 * 1024)

/* Half of what a jsonb value holds, which leaves the rest of a snapshot room. */
#define MAX_WORKLOAD_BYTES ((size_t) 128 * 1024 * 1024)

/* The members of a workload entry, as JSON.  All are NULL in an unused place. */
typedef struct KeptRun
{
	char *members;
	char *parameters; /* apart, since they can come with the next entry of the log */
	uint64 key;
	double ms;
} KeptRun;

typedef struct RunSample
{
	int64 calls;
	double total_ms;
	KeptRun slowest;
	KeptRun others[SAMPLED_RUNS];
} RunSample;

/* One execution can be logged both with its plan and without, so the two are never summed. */
typedef struct LoggedStatement
{
	RunSample planned;
	RunSample bare;
} LoggedStatement;

typedef struct LoggedSlot
{
	uint64 key; /* the statement's id, mixed with its role and search path */
	LoggedStatement *statement;
	char status;
} LoggedSlot;

#define SH_PREFIX logged
#define SH_ELEMENT_TYPE LoggedSlot
#define SH_KEY_TYPE uint64
#define SH_KEY key
#define SH_HASH_KEY(table, key) ((uint32) (key))
#define SH_EQUAL(table, a, b) ((a) == (b))
#define SH_SCOPE static inline pg_attribute_unused()
#define SH_RAW_ALLOCATOR pg_malloc0
#define SH_DECLARE
#define SH_DEFINE
#include "lib/simplehash.h"

static uint64
mixed(uint64 key, Span text)
{
	return span_is_empty(text)
			   ? hash_combine64(key, 0)
			   : hash_bytes_extended((const unsigned char *) text.start, span_length(text), key);
}

static void
put_member(StringInfo json, const char *key, Span value)
{
	if (span_is_empty(value))
		return;
	appendStringInfo(json, "%s\"%s\": ", json->len > 0 ? ", " : "", key);
	json_put_string(json, value);
}

/* Replaces a text that the workload holds, and keeps count of its memory. */
static void
hold(LoggedWorkload *workload, char **place, const char *text)
{
	workload->bytes -= *place ? strlen(*place) : 0;
	pg_free(*place);
	*place = text ? pg_strdup(text) : NULL;
	workload->bytes += text ? strlen(text) : 0;
}

/* Returns the members of the run's entry, in scratch memory, or NULL if its plan is malformed. */
static const char *
members_of(const LoggedWorkload *workload, const LoggedRun *run, int64 id)
{
	StringInfoData json;
	bool good = true;

	initStringInfo(&json);
	put_member(&json, "query", workload->no_values ? without_values(run->sql) : run->sql);
	appendStringInfo(&json, ", \"statement_id\": " INT64_FORMAT, id);
	put_member(&json, "role", run->role);
	put_member(&json, "search_path", run->search_path);
	if (!span_is_empty(run->plan))
	{
		appendStringInfoString(&json, ", \"plan\": ");
		good = plan_write(run->plan, !workload->no_values, &json);
	}

	const char *members = good ? span_text(buffer_span(&json)) : NULL;

	pfree(json.data);
	return members;
}

static const char *
parameters_of(const LoggedWorkload *workload, const LoggedRun *run)
{
	return workload->no_values ? NULL : parameters_as_json(run->parameters);
}

/*
 * Reservoir sampling: run number N takes one of the places with a chance of SAMPLED_RUNS in N.
 * The chance comes from a hash, so that the same log always gives the same snapshot.
 */
static KeptRun *
place_for(RunSample *sample, int64 number)
{
	int64 place = number <= SAMPLED_RUNS
					  ? number - 1
					  : (int64) (hash_bytes_uint32_extended((uint32) number, 0) % (uint64) number);

	return place < SAMPLED_RUNS ? &sample->others[place] : NULL;
}

static LoggedStatement *
add_statement(LoggedWorkload *workload, uint64 key)
{
	LoggedStatement *statement = pg_malloc0(sizeof(LoggedStatement));
	int count = workload->nstatements++;
	bool found;

	if ((count & (count - 1)) == 0)
		workload->statements =
			pg_realloc(workload->statements, sizeof(LoggedStatement *) * Max(2 * count, 1));
	workload->statements[count] = statement;
	workload->bytes += sizeof(LoggedStatement);
	logged_insert(workload->by_key, key, &found)->statement = statement;
	Assert(!found);
	return statement;
}

/* Counts the run of one statement, and keeps it if it is among the few. */
static EntryFate
add_run(LoggedWorkload *workload, const LoggedRun *run)
{
	if (span_length(run->sql) + span_length(run->parameters) > MAX_STATEMENT_BYTES)
		return ENTRY_TOO_LONG;
	if (workload->by_key == NULL)
		workload->by_key = logged_create(0, NULL);

	int64 id = statement_id_of(run->sql);
	uint64 key = mixed(mixed((uint64) id, run->role), run->search_path);
	LoggedSlot *slot = logged_lookup(workload->by_key, key);
	bool planned = !span_is_empty(run->plan);
	bool full = workload->bytes > MAX_WORKLOAD_BYTES;
	RunSample first = {0};
	RunSample *sample = !slot     ? &first
						: planned ? &slot->statement->planned
								  : &slot->statement->bare;

	/* A cut text can be another statement, or have another value.  One seen before is counted. */
	if (sample->calls == 0 && (run->maybe_cut || full))
		return full ? ENTRY_NO_ROOM : ENTRY_CUT;

	/* Before 16 a plan comes without its parameters, but the statement's own entry follows it. */
	KeptRun *last_plan = workload->last_plan;

	if (!planned && last_plan && last_plan->key == key && !last_plan->parameters)
		hold(workload, &last_plan->parameters, parameters_of(workload, run));
	workload->last_plan = NULL;

	/* The slowest leaves for the sample only when a slower one comes, so no run is in both. */
	bool slowest = sample->calls == 0 || run->ms > sample->slowest.ms;
	KeptRun *place = sample->calls > 0 ? place_for(sample, sample->calls) : NULL;

	if ((slowest || place != NULL) && !run->maybe_cut && !full)
	{
		const char *members = members_of(workload, run, id);

		if (members == NULL)
			return ENTRY_BAD_PLAN;
		if (slot == NULL)
		{
			LoggedStatement *statement = add_statement(workload, key);

			sample = planned ? &statement->planned : &statement->bare;
		}
		if (slowest && place != NULL)
		{
			KeptRun displaced = *place;

			*place = sample->slowest;
			sample->slowest = displaced;
		}
		if (slowest)
			place = &sample->slowest;
		hold(workload, &place->members, members);
		hold(workload, &place->parameters, parameters_of(workload, run));
		place->key = key;
		place->ms = run->ms;
		workload->last_plan = planned ? place : NULL;
	}
	sample->calls++;
	sample->total_ms += run->ms;
	return ENTRY_USED;
}

/* Takes each query of the run's text.  They share its time equally, since no more is known. */
EntryFate
workload_add(LoggedWorkload *workload, const LoggedRun *run)
{
	const Span texts[] = {run->sql,        run->role,    run->search_path,
						  run->parameters, run->prepare, run->plan};
	EntryFate fate = ENTRY_NO_QUERY;
	int nqueries = 0;

	for (size_t i = 0; i < lengthof(texts); i++)
		if (!span_is_empty(texts[i]) && !span_is_utf8(texts[i]))
			return ENTRY_NOT_UTF8;
	for (Span rest = run->sql; !span_is_empty(rest);)
	{
		Span sql = next_statement(&rest);

		nqueries += is_query(sql) || is_execute(sql);
	}
	if (nqueries > 1 && !span_is_empty(run->plan))
		return ENTRY_AMBIGUOUS;
	for (Span rest = run->sql; nqueries > 0 && !span_is_empty(rest);)
	{
		LoggedRun one = *run;

		one.sql = next_statement(&rest);
		one.ms /= nqueries;
		if (is_execute(one.sql))
		{
			one.parameters = execute_parameters(one.sql);
			one.sql = find_prepare(run->prepare, one.sql);
			if (span_is_empty(one.sql) && fate != ENTRY_USED)
				fate = ENTRY_NO_STATEMENT;
		}
		else if (span_is_empty(one.plan) && starts_with_words(one.sql, "prepare") &&
				 span_is_empty(one.parameters))
			continue; /* it ran nothing */
		if (is_query(one.sql))
		{
			EntryFate added = add_run(workload, &one);

			fate = fate == ENTRY_USED ? fate : added;
		}
	}
	scratch_reset();
	return fate;
}

static void
write_run(const KeptRun *run, int64 calls, double total_ms, StringInfo json)
{
	appendStringInfo(json, "%s\n{%s, \"calls\": " INT64_FORMAT ", \"total_ms\": %.3f",
					 json->len > 0 ? "," : "", run->members, calls, Max(total_ms, 0));
	if (run->parameters != NULL)
		appendStringInfo(json, ", \"parameters\": %s", run->parameters);
	appendStringInfoChar(json, '}');
}

/*
 * Appends the entries of docs/snapshot-format.md, with commas between.  The slowest run stands for
 * itself, and the sampled ones share all the others.
 */
void
workload_write(const LoggedWorkload *workload, StringInfo json)
{
	for (int i = 0; i < workload->nstatements; i++)
	{
		const LoggedStatement *statement = workload->statements[i];
		const RunSample *sample =
			statement->planned.calls > 0 ? &statement->planned : &statement->bare;
		int64 others = sample->calls - 1;
		double others_ms = sample->total_ms - sample->slowest.ms;
		int kept = 0;

		for (int place = 0; place < SAMPLED_RUNS; place++)
			kept += sample->others[place].members != NULL;
		write_run(&sample->slowest, kept > 0 ? 1 : sample->calls,
				  kept > 0 ? sample->slowest.ms : sample->total_ms, json);
		for (int place = 0, written = 0; kept > 0 && place < SAMPLED_RUNS; place++)
			if (sample->others[place].members != NULL)
			{
				int64 calls = others / kept + (written++ < others % kept);

				write_run(&sample->others[place], calls,
						  others_ms * (double) calls / (double) others, json);
			}
	}
}

static void
free_sample(RunSample *sample)
{
	for (int place = 0; place <= SAMPLED_RUNS; place++)
	{
		KeptRun *run = place < SAMPLED_RUNS ? &sample->others[place] : &sample->slowest;

		pg_free(run->members);
		pg_free(run->parameters);
	}
}

void
workload_free(LoggedWorkload *workload)
{
	for (int i = 0; i < workload->nstatements; i++)
	{
		free_sample(&workload->statements[i]->planned);
		free_sample(&workload->statements[i]->bare);
		pg_free(workload->statements[i]);
	}
	pg_free(workload->statements);
	for (int i = 0; i < SESSION_PLACES; i++)
		pg_free(workload->sessions[i].search_path);
	if (workload->by_key != NULL)
		logged_destroy(workload->by_key);
	scratch_reset();
}
