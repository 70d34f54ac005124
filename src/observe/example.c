/* Keeps what it takes to plan an execution again: parameters and settings. */
#include "observe/describe.h"

#include "utils/builtins.h"
#include "utils/guc_tables.h"

/* Text and parameters.  A longer statement is advised from its scans alone. */
#define MAX_EXAMPLE_BYTES (32 * 1024)

static bool
shapes_statements(const struct config_generic *setting)
{
	return (setting->flags & GUC_EXPLAIN && strcmp(setting->name, "search_path") != 0) ||
		   strcmp(setting->name, "DateStyle") == 0 || strcmp(setting->name, "TimeZone") == 0 ||
		   strcmp(setting->name, "standard_conforming_strings") == 0;
}

/* Those of the role, connection or function.  The server's and database's are read when advising.
 */
int
describe_settings(const Execution *execution, Setting **settings)
{
	int known;
	struct config_generic **all = all_settings(&known);
	int count = 0;

	*settings = NULL;
	APPEND(*settings, count) = (Setting){"search_path", execution->search_path};
	for (int i = 0; i < known; i++)
		if (all[i]->source > PGC_S_DATABASE && all[i]->source != PGC_S_OVERRIDE &&
			all[i]->context == PGC_USERSET && shapes_statements(all[i]))
			APPEND(*settings, count) =
				(Setting){all[i]->name, pstrdup(GetConfigOption(all[i]->name, false, false))};
	return count;
}

/* NULL if there is too much of it, or no text. */
Example *
describe_example(const Execution *execution, int nsettings, Setting *settings)
{
	ParamListInfo bound = execution->how.parameters;
	Example *example = MODEL_NEW(Example, 1);
	size_t bytes = execution->text.end - execution->text.start;

	if (bytes == 0)
		return NULL;
	*example =
		(Example){.generic = execution->generic, .nsettings = nsettings, .settings = settings};
	for (int s = 0; s < execution->nscans; s++)
		example->rows_removed +=
			execution->scans[s].counts.rows_read - execution->scans[s].counts.rows_kept;
	for (int i = 0; bound != NULL && i < bound->numParams && bytes <= MAX_EXAMPLE_BYTES; i++)
	{
		const ParamExternData *data = &bound->params[i];
		Parameter parameter = {0};

		if (OidIsValid(data->ptype))
			parameter.type = format_type_with_typemod(data->ptype, -1);
		if (OidIsValid(data->ptype) && !data->isnull)
			parameter.value = value_text(data->value, data->ptype);
		bytes += sizeof(Parameter) + (parameter.value ? strlen(parameter.value) : 0);
		APPEND(example->parameters, example->nparameters) = parameter;
	}
	return bytes <= MAX_EXAMPLE_BYTES ? example : NULL;
}
