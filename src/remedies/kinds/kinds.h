/*
 * The kinds of remedy.  Each is a file of this directory that defines NAME_remedy.
 *
 * They are listed from the heaviest to the lightest.  Of two that cure a statement
 * equally the lighter is offered, and of two that would change the same text it is tried.
 */
#ifndef IDXADVISE_REMEDIES_KINDS_KINDS_H
#define IDXADVISE_REMEDIES_KINDS_KINDS_H

#include "remedies/change.h"

/* clang-format off */
#define REMEDY_KINDS(each) \
	each(sort_spill) \
	each(distinct_values) \
	each(newest_of_each) \
	each(or_across_join) \
	each(deep_offset) \
	each(table_rewrite) \
	each(page_cost) \
	each(order_lure) \
	each(not_in) \
	each(or_subquery) \
	each(gin_form) \
	each(coalesce) \
	each(wrapped_column) \
	each(keyset) \
	each(nulls_order) \
	each(reindex) \
	each(plan_cache_mode) \
	each(create_statistics) \
	each(vacuum) \
	each(analyze)
/* clang-format on */

#define DECLARE_REMEDY_KIND(name) extern const RemedyKind name##_remedy;
REMEDY_KINDS(DECLARE_REMEDY_KIND)

#endif
