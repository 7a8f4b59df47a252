/* A test extension for ZTS builds: run_in_threads(string $code, int $count) runs the code as
 * a request of its own in each of several threads at once, as a threaded server would. */

#include <php.h>
#include <SAPI.h>
#include <php_main.h>
#include <pthread.h>

enum { MAX_THREADS = 16 };

static void *run_request(void *code)
{
    ts_resource(0);
    SG(request_info).no_headers = 1;
    php_request_startup();
    zend_first_try {
        zend_eval_string_ex(code, NULL, "thread", true);
    } zend_end_try();
    php_request_shutdown(NULL);
    ts_free_thread();
    return NULL;
}

static PHP_FUNCTION(run_in_threads)
{
    char *code;
    size_t length;
    zend_long count;
    if (zend_parse_parameters(ZEND_NUM_ARGS(), "sl", &code, &length, &count) == FAILURE) {
        return;
    }
    pthread_t threads[MAX_THREADS];
    count = MIN(count, MAX_THREADS);
    for (zend_long i = 0; i < count; i++) {
        pthread_create(&threads[i], NULL, run_request, code);
    }
    for (zend_long i = 0; i < count; i++) {
        pthread_join(threads[i], NULL);
    }
    RETURN_NULL();
}

ZEND_BEGIN_ARG_INFO(arguments, 0)
    ZEND_ARG_INFO(0, code)
    ZEND_ARG_INFO(0, count)
ZEND_END_ARG_INFO()

static const zend_function_entry functions[] = { PHP_FE(run_in_threads, arguments) PHP_FE_END };

zend_module_entry threads_module_entry = {
    STANDARD_MODULE_HEADER, "threads", functions, NULL, NULL, NULL, NULL, NULL, "1", STANDARD_MODULE_PROPERTIES
};

ZEND_GET_MODULE(threads)
