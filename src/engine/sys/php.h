/* What build.rs binds, and what the code assumes of PHP beyond that. */

#define _GNU_SOURCE 1

#include <php.h>
#include <php_ini.h>
#include <php_main.h>
#include <zend_closures.h>
#include <zend_extensions.h>
#include <zend_fibers.h>
#include <zend_generators.h>
#include <zend_observer.h>
#include <zend_system_id.h>

static const int XHPROF_SUCCESS = SUCCESS;
static const int XHPROF_FAILURE = FAILURE;
/* A call's arguments start this many values after its frame does. */
static const size_t XHPROF_FRAME_SLOTS = ZEND_CALL_FRAME_SLOT;
/* A plain field in PHP 8.1, and the member of a union later. */
static const size_t XHPROF_BUCKETS_OFFSET = offsetof(HashTable, arData);
#if PHP_VERSION_ID >= 80200
static const size_t XHPROF_PACKED_ELEMENT_SIZE = sizeof(zval);
#else
static const size_t XHPROF_PACKED_ELEMENT_SIZE = sizeof(Bucket);
#endif
/* A map pointer that is no offset is the value itself, and in PHP 8.1 points to it. */
static const int XHPROF_MAP_PTR_IS_VALUE = PHP_VERSION_ID >= 80200;

_Static_assert(!ZEND_USE_ABS_CONST_ADDR, "a constant's address must be relative");
_Static_assert(offsetof(Bucket, val) == 0, "a bucket must start with its value");
_Static_assert(!ZEND_USE_ABS_JMP_ADDR, "a jump's target must be relative");
_Static_assert(sizeof(((zend_executor_globals *) 0)->vm_interrupt) == 1, "the interrupt flag must be one byte");
_Static_assert(sizeof(zend_long) == 8, "PHP's integers must have 64 bits");
_Static_assert(offsetof(zend_generator, std) == 0, "a generator must start with its object");
_Static_assert(OBJ_BUCKET_INVALID == 1, "a free object bucket must have its lowest bit set");
