/* conda-forge's PostgreSQL 18 expects this header, which glibc has merged into locale.h. */
#include <locale.h>
