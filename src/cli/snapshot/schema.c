/*
 * Creates a snapshot's schema in the private server.
 *
 * Each command is a transaction of its own, so a failure costs one object and what depends on it.
 * The snapshot does not list dependencies.  What fails is tried again for as long as others
 * succeed.
 */
#include "cli/client.h"

#include "cli/common/session.h"
#include "cli/snapshot/columns.h"
#include "cli/snapshot/schema.h"
#include "cli/snapshot/vet.h"

/* Function bodies are not parsed, so they can name what comes later or is missing. */
#define LOADING_SQL                                                                                \
	"SET check_function_bodies = off; SET statement_timeout = '1min';"                             \
	" SET client_min_messages = error"

typedef struct PendingObject
{
	const char *name;
	const char *sql;
	PGresult *failure; /* of the last try */
} PendingObject;

static const char *
cause_of(const PendingObject *object)
{
	const char *message = PQresultErrorField(object->failure, PG_DIAG_MESSAGE_PRIMARY);

	return message ? message : "";
}

/* Tries each object once, and moves those that fail to the front.  Returns how many they are. */
static int
try_all(Server *copy, PendingObject *objects, int count)
{
	int left = 0;

	for (int i = 0; i < count; i++)
	{
		PendingObject object = objects[i];

		/* The extended protocol takes one command, so no other can ride behind a semicolon. */
		PQclear(object.failure);
		object.failure = PQexecParams(copy->connection, object.sql, 0, NULL, NULL, NULL, NULL, 0);
		if (PQstatus(copy->connection) != CONNECTION_OK)
			fail_with(copy, object.failure);
		if (succeeded(object.failure))
			PQclear(object.failure);
		else
			objects[left++] = object;
	}
	return left;
}

/* Takes out of each failed table the column that its error points at.  False if there was none. */
static bool
give_up_columns(PendingObject *objects, int count, Words *losses)
{
	bool any = false;

	for (PendingObject *object = objects; object < objects + count; object++)
	{
		const char *position = PQresultErrorField(object->failure, PG_DIAG_STATEMENT_POSITION);
		Span column;
		const char *sql = position ? without_column_at(text_span(object->sql),
													   (int) strtol(position, NULL, 10), &column)
								   : NULL;

		if (sql == NULL)
			continue;
		words_add(losses, psprintf("column %.*s of %s: %s", span_length(column), column.start,
								   object->name, cause_of(object)));
		object->sql = sql;
		any = true;
	}
	return any;
}

/* The objects are rows of "object" and "sql".  Each that is lost is noted with its cause. */
void
schema_create(Server *copy, const PGresult *objects, Words *losses)
{
	PendingObject *pending = pg_malloc(sizeof(PendingObject) * PQntuples(objects));
	int count = 0;

	foreach_row (row, objects)
		if (only_defines(text_span(text_of(row, "sql"))))
			pending[count++] = (PendingObject){text_of(row, "object"), text_of(row, "sql")};
		else
			words_add(losses, psprintf("%s: a snapshot may not hold such a command",
									   text_of(row, "object")));
	session_keep_settings(copy);
	required(copy, execute_alone(copy, LOADING_SQL, NULL, NULL));
	for (int before = count + 1;
		 count > 0 && (count < before || give_up_columns(pending, count, losses));)
	{
		before = count;
		count = try_all(copy, pending, count);
	}
	for (int i = 0; i < count; i++)
		words_add(losses, psprintf("%s: %s", pending[i].name, cause_of(&pending[i])));
	required(copy, execute_alone(copy, "RESET ALL", NULL, NULL));
}
