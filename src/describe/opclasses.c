/* Finds the operator class with which an index searches by an operator. */
#include "describe/opclasses.h"

#include "access/htup_details.h"
#include "catalog/pg_am.h"
#include "catalog/pg_opclass.h"
#include "catalog/pg_opfamily.h"
#include "commands/defrem.h"
#include "parser/parse_coerce.h"
#include "utils/catcache.h"
#include "utils/lsyscache.h"
#include "utils/ruleutils.h"
#include "utils/syscache.h"

/* As Key.family has it. */
const char *
family_name(Oid family)
{
	HeapTuple tuple = SearchSysCache1(OPFAMILYOID, ObjectIdGetDatum(family));

	if (!HeapTupleIsValid(tuple))
		elog(ERROR, "cache lookup failed for operator family %u", family);

	Form_pg_opfamily form = (Form_pg_opfamily) GETSTRUCT(tuple);
	const char *name = psprintf("%s/%s", get_am_name(form->opfmethod), NameStr(form->opfname));

	ReleaseSysCache(tuple);
	return name;
}

/* GetDefaultOpClass scans its catalog at each call; this reads a cached list. */
Oid
default_class(Oid type, Oid method)
{
	CatCList *classes = SearchSysCacheList1(CLAAMNAMENSP, ObjectIdGetDatum(method));
	Oid exact = InvalidOid;

	for (int i = 0; i < classes->n_members; i++)
	{
		Form_pg_opclass form = (Form_pg_opclass) GETSTRUCT(&classes->members[i]->tuple);

		if (form->opcdefault && form->opcintype == type)
			exact = form->oid;
	}
	ReleaseSysCacheList(classes);
	return OidIsValid(exact) ? exact : GetDefaultOpClass(type, method);
}

/* An invalid class stands for the type's default, if it has one. */
void
key_set_class(Key *key, Oid type, Oid method, Oid opclass)
{
	Oid usual = default_class(type, method);

	if (!OidIsValid(opclass))
		opclass = usual;
	if (!OidIsValid(opclass))
		return;
	key->family = family_name(get_opclass_family(opclass));
	key->opclass = opclass == usual ? NULL : generate_opclass_name(opclass);
}

static int
family_size(Oid family)
{
	CatCList *operators = SearchSysCacheList1(AMOPSTRATEGY, ObjectIdGetDatum(family));
	int size = operators->n_members;

	ReleaseSysCacheList(operators);
	return size;
}

/* Can an index of the class search by the operator or, if that is a distance, sort by it? */
static bool
class_searches(Oid opclass, Oid type, Oid op)
{
	Oid family = OidIsValid(opclass) ? get_opclass_family(opclass) : InvalidOid;

	return (op_in_opfamily(op, family) || OidIsValid(get_op_opfamily_sortfamily(op, family))) &&
		   IsBinaryCoercible(type, get_opclass_input_type(opclass));
}

/* The type's default class in the method, if that searches by the operator; or InvalidOid. */
Oid
default_class_for_operator(Oid type, Oid op, Oid method)
{
	Oid opclass = default_class(type, method);

	return class_searches(opclass, type, op) ? opclass : InvalidOid;
}

/*
 * The class with which an index on the type searches by the operator, or
 * InvalidOid.  For a B-tree that is a default class if one will do.  Otherwise
 * it is the one with fewest operators: knowing less, its index is smaller.
 */
Oid
class_for_operator(Oid type, Oid op, Oid method)
{
	Oid best = InvalidOid;

	if (method == BTREE_AM_OID)
	{
		Oid left;
		Oid right;

		op_input_types(op, &left, &right);
		if (class_searches(best = default_class(type, method), type, op) ||
			class_searches(best = default_class(left, method), type, op))
			return best;
		best = InvalidOid;
	}

	CatCList *classes = SearchSysCacheList1(CLAAMNAMENSP, ObjectIdGetDatum(method));
	int fewest = INT_MAX;

	for (int i = 0; i < classes->n_members; i++)
	{
		Form_pg_opclass form = (Form_pg_opclass) GETSTRUCT(&classes->members[i]->tuple);

		if (!class_searches(form->oid, type, op))
			continue;

		/* Among equals, the class made for the type. */
		int size = 2 * family_size(form->opcfamily) + (form->opcintype != type);

		if (size < fewest)
		{
			fewest = size;
			best = form->oid;
		}
	}
	ReleaseSysCacheList(classes);
	return best;
}
