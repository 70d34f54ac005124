/* Keeps what it takes to plan an execution again: parameters and settings. */
#include "observe/example.h"

#include "access/detoast.h"
#include "common/hashfn.h"
#include "utils/builtins.h"
#include "utils/guc_tables.h"
#include "utils/lsyscache.h"

#include "guard/gucs.h"
#include "observe/execution.h"
#include "observe/shape.h"
#include "observe/variables.h"
#include "sqltext/statement_text.h"

/* Those of the role, connection or function.  The others are read when advising. */
int
describe_settings(const Execution *execution, Setting **settings)
{
	int known;
	struct config_generic **all = all_settings(&known);
	int count = 0;

	*settings = NULL;
	APPEND(*settings, count) = (Setting){"search_path", execution->search_path};
	if (execution->backslashes) /* whoever set it: the text means something else without */
		APPEND(*settings, count) = (Setting){"standard_conforming_strings", "off"};
	for (int i = 0; i < known; i++)
		if (all[i]->source > PGC_S_DATABASE && all[i]->source != PGC_S_OVERRIDE &&
			all[i]->context == PGC_USERSET && setting_shapes_statements(all[i]->name))
			APPEND(*settings, count) =
				(Setting){all[i]->name, pstrdup(GetConfigOption(all[i]->name, false, false))};
	return count;
}

/*
 * Differs between executions of a statement whose constants or parameters do.
 * It asks the system cache for the parameters' types, in ways that raise no error
 * for a type that is gone.
 */
uint64
example_values_hash(Execution *execution)
{
	uint64 hash = text_values_hash(execution->text);

	execution_take_parameters(execution);
	for (int i = 0; execution->how.parameters != NULL && i < execution->how.parameters->numParams;
		 i++)
	{
		const ParamExternData *data = &execution->how.parameters->params[i];
		int length = OidIsValid(data->ptype) && !data->isnull ? get_typlen(data->ptype) : 0;

		hash = hash_combine64(
			hash, length == 0 ? 0 : value_hash(data->value, get_typbyval(data->ptype), length));
	}
	return hash_bytes_extended((const unsigned char *) &hash, sizeof(hash), 0);
}

/* To print a value costs several times its size, and it may have a gigabyte. */
static bool
forget_large_parameters(Circumstances *how)
{
	bool found = false;

	for (int i = 0; how->parameters != NULL && i < how->parameters->numParams; i++)
	{
		ParamExternData *data = &how->parameters->params[i];

		if (OidIsValid(data->ptype) && !data->isnull && get_typlen(data->ptype) == -1 &&
			toast_raw_datum_size(data->value) > MAX_EXAMPLE_BYTES)
		{
			data->ptype = InvalidOid;
			found = how->unknown_parameters = true;
		}
	}
	return found;
}

/* NULL if there is too much of it, or no text.  Leaves the execution only its small parameters. */
Example *
describe_example(Execution *execution, int nsettings, Setting *settings)
{
	ParamListInfo bound = execution->how.parameters;
	Example *example = NEW_ARRAY(Example, 1);
	size_t bytes = execution->text.end - execution->text.start;

	if (forget_large_parameters(&execution->how) || bytes == 0 || bytes > MAX_EXAMPLE_BYTES)
		return NULL;
	*example = (Example){.query = variables_replaced(execution),
						 .rows_fetched = execution->rows_fetched,
						 .rows_removed = execution_rows_removed(execution),
						 .spilled_kb = execution->spilled_kb,
						 .generic = execution->generic,
						 .nsettings = nsettings,
						 .settings = settings};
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
