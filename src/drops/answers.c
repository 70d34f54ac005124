/* Reads other nodes' reports on drops.  They come from the user, so every type is checked. */
#include "drops/answers.h"

#include "utils/builtins.h"
#include "utils/timestamp.h"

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
