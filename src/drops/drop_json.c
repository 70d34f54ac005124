/* Writes a DropReport as JSON, and reads back what another node needs of it. */
#include "drops/drop_json.h"

#include "catalog/pg_type.h"
#include "utils/builtins.h"
#include "utils/json.h"
#include "utils/timestamp.h"

/* Each of these writers returns JSON text. */

static const char *
string(const void *text)
{
	StringInfoData json;

	if (text == NULL)
		return "null";
	initStringInfo(&json);
	escape_json(&json, text);
	return json.data;
}

static const char *
timestamp(TimestampTz time)
{
	return string(time ? JsonEncodeDateTime(NULL, TimestampTzGetDatum(time), TIMESTAMPTZOID, NULL)
					   : NULL);
}

static const char *
array(const List *items, const char *(*write)(const void *item))
{
	StringInfoData json;
	ListCell *cell;

	initStringInfo(&json);
	foreach (cell, items)
		appendStringInfo(&json, "%s%s", json.len > 0 ? "," : "", write(lfirst(cell)));
	return psprintf("[%s]", json.data);
}

static const char *
write_drop(const void *item)
{
	const Drop *drop = item;

	return psprintf("{\"table_name\":%s,\"index_name\":%s,\"reason\":%s,\"bytes\":" INT64_FORMAT
					",\"unused_since\":%s,\"ddl\":%s,\"restore_ddl\":%s,\"covered_by\":%s,"
					"\"restore_steps\":%s,\"family\":%s}",
					string(drop->table_name), string(drop->index_name), string(drop->reason),
					drop->bytes, timestamp(drop->unused_since), string(drop->ddl),
					string(drop->restore_ddl), string(drop->cover_name),
					array(drop->restore_steps, string),
					string(drop->tenant_keys.count > 0 ? drop->tenant_keys.items[0] : NULL));
}

static const char *
write_waiting(const void *item)
{
	const Drop *drop = item;

	return psprintf("{\"index_name\":%s,\"unused_since\":%s,\"seconds_left\":" INT64_FORMAT "}",
					string(drop->index_name), timestamp(drop->unused_since), seconds_left(drop));
}

static const char *
write_link(const void *item)
{
	const Link *link = item;

	if (link == NULL)
		return "null";
	return psprintf("{\"name\":%s,\"slot\":%s,\"port\":\"%d\",\"connected\":%s}",
					string(link->name), string(link->slot), link->port, timestamp(link->connected));
}

static const char *
write_node(const ClusterNode *node)
{
	return psprintf("{\"database\":%s,\"process\":%s,\"is_standby\":%s,\"started\":%s,"
					"\"upstream\":%s,\"downstream\":%s,\"absent\":%s}",
					string(node->database), string(node->process),
					node->is_standby ? "true" : "false", timestamp(node->started),
					write_link(node->upstream), array(node->downstream, write_link),
					array(node->absent, string));
}

Jsonb *
drop_report_to_json(const DropReport *report)
{
	const char *json =
		psprintf("{\"drops\":%s,\"waiting\":%s,\"notice\":%s,\"warnings\":%s,\"node\":%s}",
				 array(report->drops, write_drop), array(report->waiting, write_waiting),
				 string(report->notice), array(report->warnings, string), write_node(report->node));

	return DatumGetJsonbP(DirectFunctionCall1(jsonb_in, CStringGetDatum(json)));
}

/* The reports of other nodes come from the user, so the readers below check every type. */
static void
require(bool condition, const char *what)
{
	if (!condition)
		ereport(ERROR, errcode(ERRCODE_INVALID_PARAMETER_VALUE),
				errmsg("invalid report of another node: %s is missing or of the wrong type", what),
				errhint("Give an object that maps a name for each node to its result of "
						"idx_advice_drop_report()."));
}

static JsonbContainer *
as_object(const JsonbValue *value, const char *what)
{
	require(value->type == jbvBinary && JsonContainerIsObject(value->val.binary.data), what);
	return value->val.binary.data;
}

static char *
as_text(const JsonbValue *value, const char *what)
{
	require(value->type == jbvString, what);
	return pnstrdup(value->val.string.val, value->val.string.len);
}

static const JsonbValue *
member(JsonbContainer *object, const char *key)
{
	const JsonbValue *value = getKeyJsonValueFromContainer(object, key, (int) strlen(key), NULL);

	require(value != NULL, key);
	return value;
}

static char *
text_member(JsonbContainer *object, const char *key)
{
	return as_text(member(object, key), key);
}

static TimestampTz
time_member(JsonbContainer *object, const char *key)
{
	TimestampTz time = DatumGetTimestampTz(
		DirectFunctionCall3(timestamptz_in, CStringGetDatum(text_member(object, key)),
							ObjectIdGetDatum(InvalidOid), Int32GetDatum(-1)));

	require(!TIMESTAMP_NOT_FINITE(time), key);
	return time;
}

/* The JsonbValues of an array. */
static List *
elements(JsonbContainer *object, const char *key)
{
	const JsonbValue *value = member(object, key);
	List *items = NIL;

	require(value->type == jbvBinary && JsonContainerIsArray(value->val.binary.data), key);
	for (uint32 i = 0; i < JsonContainerSize(value->val.binary.data); i++)
		items = lappend(items, getIthJsonbValueFromContainer(value->val.binary.data, i));
	return items;
}

static Link *
read_link(JsonbContainer *object)
{
	Link *link = palloc(sizeof(Link));

	*link = (Link){.name = text_member(object, "name"),
				   .slot = text_member(object, "slot"),
				   .port = pg_strtoint32(text_member(object, "port")),
				   .connected = time_member(object, "connected")};
	return link;
}

static ClusterNode *
read_node(const char *name, JsonbContainer *object)
{
	ClusterNode *node = palloc(sizeof(ClusterNode));
	const JsonbValue *is_standby = member(object, "is_standby");
	const JsonbValue *upstream = member(object, "upstream");

	require(is_standby->type == jbvBool, "is_standby");
	*node = (ClusterNode){.name = name,
						  .database = text_member(object, "database"),
						  .process = text_member(object, "process"),
						  .is_standby = is_standby->val.boolean,
						  .started = time_member(object, "started")};
	if (upstream->type != jbvNull)
		node->upstream = read_link(as_object(upstream, "upstream"));
	foreach_ptr (const JsonbValue, value, elements(object, "downstream"))
		node->downstream = lappend(node->downstream, read_link(as_object(value, "downstream")));
	foreach_ptr (const JsonbValue, each, elements(object, "absent"))
		node->absent = lappend(node->absent, as_text(each, "absent"));
	return node;
}

static NodeAnswer *
read_answer(const char *name, const JsonbValue *value)
{
	NodeAnswer *answer = palloc0(sizeof(NodeAnswer));

	answer->name = name;
	if (value->type == jbvNull)
		return answer;

	JsonbContainer *report = as_object(value, name);

	answer->node = read_node(name, as_object(member(report, "node"), "node"));
	foreach_ptr (const JsonbValue, each,
				 list_concat(elements(report, "drops"), elements(report, "waiting")))
	{
		JsonbContainer *row = as_object(each, "an index");

		if (member(row, "unused_since")->type == jbvNull)
			continue;

		Drop *drop = palloc0(sizeof(Drop));

		drop->index_name = text_member(row, "index_name");
		drop->unused_since = time_member(row, "unused_since");
		answer->unscanned = lappend(answer->unscanned, drop);
	}
	return answer;
}

/* A NodeAnswer for each member of the object. */
List *
answers_from_json(Jsonb *others)
{
	List *answers = NIL;
	JsonbValue key;
	JsonbValue value;

	require(JB_ROOT_IS_OBJECT(others), "the object of nodes");

	JsonbIterator *iterator = JsonbIteratorInit(&others->root);

	JsonbIteratorNext(&iterator, &key, true);
	while (JsonbIteratorNext(&iterator, &key, true) == WJB_KEY)
	{
		JsonbIteratorNext(&iterator, &value, true);
		answers = lappend(answers, read_answer(as_text(&key, "a name"), &value));
	}
	return answers;
}
