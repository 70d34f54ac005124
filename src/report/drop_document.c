/* Writes a DropReport as JSON.  drops/answers.c reads back what another node needs of it. */
#include "report/drop_document.h"

#include "report/put_json.h"

/* Opens the object of an index, with the keys that other nodes read. */
static void
open_index(StringInfo json, const Drop *drop)
{
	put_json(json, NULL, "{");
	put_string(json, "index_name", drop->index_name);
	put_time(json, "unused_since", drop->unused_since);
}

static void
put_drop(StringInfo json, const Drop *drop)
{
	open_index(json, drop);
	put_string(json, "table_name", drop->table_name);
	put_string(json, "reason", drop->reason);
	put_number(json, "bytes", (double) drop->bytes);
	put_string(json, "ddl", drop->ddl);
	put_string(json, "restore_ddl", drop->restore_ddl);
	put_string(json, "covered_by", drop->cover_name);
	put_strings(json, "restore_steps", drop->restore_steps);
	put_string(json, "family", drop->tenant_keys.count > 0 ? drop->tenant_keys.items[0] : NULL);
	appendStringInfoChar(json, '}');
}

static void
put_link(StringInfo json, const char *key, const Link *link)
{
	put_json(json, key, link ? "{" : "null");
	if (link == NULL)
		return;
	put_string(json, "name", link->name);
	put_string(json, "slot", link->slot);
	put_string(json, "port", psprintf("%d", link->port));
	put_time(json, "connected", link->connected);
	appendStringInfoChar(json, '}');
}

static void
put_node(StringInfo json, const ClusterNode *node)
{
	put_json(json, "node", "{");
	put_string(json, "database", node->database);
	put_string(json, "process", node->process);
	put_bool(json, "is_standby", node->is_standby);
	put_time(json, "started", node->started);
	put_strings(json, "absent", node->absent);
	put_link(json, "upstream", node->upstream);
	put_json(json, "downstream", "[");
	foreach_ptr (const Link, link, node->downstream)
		put_link(json, NULL, link);
	appendStringInfoString(json, "]}");
}

char *
drop_document(const DropReport *report)
{
	StringInfo json = makeStringInfo();

	put_json(json, NULL, "{");
	put_string(json, "notice", report->notice);
	put_strings(json, "warnings", report->warnings);
	put_node(json, report->node);
	put_json(json, "drops", "[");
	foreach_ptr (const Drop, drop, report->drops)
		put_drop(json, drop);
	appendStringInfoChar(json, ']');
	put_json(json, "waiting", "[");
	foreach_ptr (const Drop, drop, report->waiting)
	{
		open_index(json, drop);
		put_number(json, "seconds_left", (double) seconds_left(drop));
		appendStringInfoChar(json, '}');
	}
	appendStringInfoString(json, "]}");
	return json->data;
}
