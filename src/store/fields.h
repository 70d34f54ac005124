/* The fields of the evidence format, which format_read.c and format_write.c follow. */
#ifndef IDXADVISE_STORE_FIELDS_H
#define IDXADVISE_STORE_FIELDS_H

#include "compat.h"

#define FORMAT_VERSION 1

/*
 * A document has its statements at risk in an array of this name, not among its
 * records, where release 1.0 would take them for wasteful ones.
 */
#define AT_RISK_FIELD "at_risk"

/* Only the saved file has this array. */
#define MEASURES_FIELD "measures"

/* Exact in any JSON reader. */
#define MAX_COUNT (INT64CONST(1) << 53)

/* Of an array with no limit of its own: more than a table has columns or an example parameters. */
#define MAX_ITEMS 10000

typedef enum FieldType
{
	FIELD_TEXT,
	FIELD_NAME,     /* text that fits a name */
	FIELD_SQL_NAME, /* text that goes into DDL as it is */
	FIELD_STRINGS,
	FIELD_VALUES, /* Strings, some of which may be NULL; never written */
	FIELD_BOOL,
	FIELD_INT,
	FIELD_COUNT,
	FIELD_REAL,   /* a double, of at least -1 */
	FIELD_COUNTS, /* a fixed array */
	FIELD_BITS,   /* 64 of them, as a decimal string */
	FIELD_ENUM,
	FIELD_INLINE, /* a struct whose fields stand among its parent's */
	FIELD_OBJECT, /* a pointer to a struct */
	FIELD_ARRAY
} FieldType;

typedef struct Field
{
	const char *name;
	size_t offset;
	FieldType type;
	bool required;
	int limit; /* of an int, or of an array's length */
	const char *const *labels;
	const struct Field *fields;
	size_t size;
	size_t count_offset;
} Field;

/* clang-format off */
/* The name in JSON is given apart from the member's, so that a member can be renamed. */
#define FIELD(name, owner, member, ...) {name, offsetof(owner, member), __VA_ARGS__}
#define ARRAY(name, owner, member, item, item_fields, most)                                        \
	FIELD(name, owner, member, FIELD_ARRAY, .fields = (item_fields), .size = sizeof(item),         \
		  .count_offset = offsetof(owner, n##member), .limit = (most))
/* clang-format on */

#define MEMBER(type, base, offset) (*(type *) ((char *) (base) + (offset)))

/* Each list of fields ends with one that has no name. */
extern const Field record_fields[];
extern const Field setting_fields[];
extern const char *const origin_names[]; /* by Origin */

extern const char *field_text_flaw(const Field *field, const char *text);
extern const char *field_length_flaw(const Field *field, int length);
extern const char *fields_flaw(const Field *fields, const void *object);

#endif
