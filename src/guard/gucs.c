/*
 * Changes the server's settings for a piece of work.
 *
 * Every change is made with GUC_ACTION_SAVE, as a function's SET clause is.  It
 * lasts until the current nest level ends: at AtEOXact_GUC, or when the
 * subtransaction of guarded work is rolled back.
 */
#include "guard/gucs.h"

#include "miscadmin.h"
#include "parser/parser.h"
#include "utils/builtins.h"
#include "utils/float.h"
#include "utils/guc.h"
#include "utils/varlena.h"

/*
 * Sets only what any user may set.  A value that this server refuses is ignored,
 * because evidence may come from another release.
 */
void
guard_set(const char *name, const char *value)
{
	set_config_option(name, value, PGC_USERSET, PGC_S_SESSION, GUC_ACTION_SAVE, true, DEBUG1,
					  false);
}

/* The caller's temporary tables must not stand in for the statement's own. */
static const char *
with_temporary_schema_last(const char *search_path)
{
	List *schemas;
	StringInfoData path;

	initStringInfo(&path);
	if (SplitIdentifierString(pstrdup(search_path), ',', &schemas))
		foreach_ptr (char, ident, schemas)
			if (strncmp(ident, "pg_temp", strlen("pg_temp")) != 0)
				appendStringInfo(&path, "%s, ", quote_identifier(ident));
	appendStringInfoString(&path, "pg_temp");
	return path.data;
}

/*
 * Does the setting change a plan, or the meaning of a literal?  search_path is left
 * out, because every example keeps it whatever its value.
 */
bool
setting_shapes_statements(const char *name)
{
	return (GetConfigOptionFlags(name, true) & GUC_EXPLAIN &&
			pg_strcasecmp(name, "search_path") != 0) ||
		   pg_strcasecmp(name, "DateStyle") == 0 || pg_strcasecmp(name, "TimeZone") == 0;
}

/* Evidence may be imported, so only settings that shape a plan or a literal are taken. */
void
guard_apply_settings(const Example *example)
{
	const char *search_path = "pg_catalog, pg_temp";

	if (!standard_conforming_strings)
		guard_set("standard_conforming_strings", "on");
	for (int i = 0; i < example->nsettings; i++)
	{
		const Setting *setting = &example->settings[i];

		if (pg_strcasecmp(setting->name, "search_path") == 0)
			search_path = with_temporary_schema_last(setting->value);
		else if (setting_shapes_statements(setting->name) ||
				 pg_strcasecmp(setting->name, "standard_conforming_strings") == 0)
			guard_set(setting->name, setting->value);
	}
	guard_set("search_path", search_path);
}

/*
 * Makes the server print and read names and values the same way in every
 * connection.  Returns the level to give to AtEOXact_GUC.
 */
int
guard_fix_deparsing(void)
{
	int level = NewGUCNestLevel();

	guard_set("search_path", "pg_catalog, pg_temp");
	if (DateStyle != USE_ISO_DATES)
		guard_set("DateStyle", "ISO");
	if (IntervalStyle != INTSTYLE_POSTGRES)
		guard_set("IntervalStyle", "postgres");
	if (quote_all_identifiers)
		guard_set("quote_all_identifiers", "off");
	if (!standard_conforming_strings)
		guard_set("standard_conforming_strings", "on");
	if (extra_float_digits != 1)
		guard_set("extra_float_digits", "1");
	return level;
}
