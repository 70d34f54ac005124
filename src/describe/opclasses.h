/* The operator classes and families of keys. */
#ifndef IDXADVISE_DESCRIBE_OPCLASSES_H
#define IDXADVISE_DESCRIBE_OPCLASSES_H

#include "compat.h"

#include "evidence/scan.h"

extern const char *family_name(Oid family);
extern Oid default_class(Oid type, Oid method);
extern void key_set_class(Key *key, Oid type, Oid method, Oid opclass);
extern Oid default_class_for_operator(Oid type, Oid op, Oid method);
extern Oid class_for_operator(Oid type, Oid op, Oid method);

#endif
