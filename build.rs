//! Reads what the extension needs from the headers of the PHP being built for, and turns that
//! PHP's version into capabilities that the code asks for.

use std::{env, error::Error, path::PathBuf, process::Command};

use ext_php_rs_build::{PHPInfo, emit_rerun_if_env_changed, find_php};

const PHP_8_2: u32 = 20220829;
const PHP_8_3: u32 = 20230831;
const PHP_8_4: u32 = 20240924;
const PHP_8_5: u32 = 20250925;

const HEADER: &str = "src/engine/sys/php.h";

/// What ext-php-rs does not bind. Whatever these refer to must be here, or bound by it.
const BOUND: &[&str] = &[
    "XHPROF_.*",
    "ZEND_(JMP|JMPZ|JMPNZ|DO_FCALL|INCLUDE_OR_EVAL|FETCH_OBJ_R|FETCH_OBJ_FUNC_ARG)",
    "ZEND_(GENERATOR_CREATE|YIELD|YIELD_FROM)",
    "ZEND_(RETURN|RETURN_BY_REF|GENERATOR_RETURN|FREE|FE_FREE|FE_FETCH_RW?|SEND_VAL|SEND_VAL_EX)",
    "ZEND_LIVE_(LOOP|MASK)|IS_CV|HASH_FLAG_PACKED|IS_OBJ_FREE_CALLED|zend_iterator_unwrap",
    "php_file_le_p?stream|php_stream_get_url_stream_wrappers_hash_global",
    "_?zend_mm_heap|zend_hrtime_t|ZEND_YIELD_FROM",
    "zend_mm_(get_heap|[gs]et_custom_handlers)|_zend_mm_(alloc|free|realloc|block_size)|is_zend_mm",
    "gc_collect_cycles|_?zend_gc_(get_)?status|ZEND_CALL_HAS_SYMBOL_TABLE|HASH_FLAG_UNINITIALIZED|GC_PERSISTENT",
    "zend_call_function|zend_get_constant_str",
    "ZEND_CALL_(CLOSURE|DYNAMIC|GENERATOR|RELEASE_THIS|TOP)",
    "ZEND_INI_STAGE_.*",
    "ZEND_COMPILE_IGNORE_USER_FUNCTIONS|ZEND_FETCH_OBJ_FLAGS|IS_CONST|GC_TYPE_MASK|ZEND_INTERNAL_CLASS|E_DONT_BAIL",
    "ZEND_PROPERTY_HOOK_(COUNT|SIMPLE_GET_BIT)|ZEND_FIRST_PROPERTY_OFFSET",
    "_?zend_fiber_(clean|context|coroutine|stack|status|transfer)",
    "_?zend_generator(_node.*)?",
    "_?zend_observer_fcall_(begin_handler|end_handler|handlers|init|register|end_all)",
    "zend_observer_error_(cb|register)",
    "zend_observer_add_(begin|end)_handler",
    "zend_observer_fiber_(init|switch|destroy)_(handler|register)",
    "zend_observer_fiber_switch_notify",
    "zend_(execute_ex|execute_internal|compile_file|post_startup_cb|error_cb)|execute_internal",
    "zend_ce_(closure|fiber|generator)|zend_get_closure_method_def",
    "zend_add_system_entropy|zend_get_(module_version|resource_handle)",
    "zend_(get_)?extension|module_registry|php_get_module_initialized",
    "zend_memory_(peak_)?usage|zend_set_memory_limit",
    "cfg_get_string|zend_unregister_ini_entries|display_ini_entries",
    "zend_parse_parameters|zend_argument_(type|value)_error|zend_error",
    "php_log_err_with_severity|php_check_open_basedir_ex|expand_filepath",
];

fn main() -> Result<(), Box<dyn Error>> {
    emit_rerun_if_env_changed();
    let php = PHPInfo::get(&find_php()?)?;
    emit_capabilities(php.zend_version()?, php.thread_safety()?, php.debug()?);
    bind(php.thread_safety()?)
}

fn emit_capabilities(api: u32, is_thread_safe: bool, is_debug: bool) {
    let capabilities = [
        ("php_zts", is_thread_safe),
        ("php_debug", is_debug),
        // `zend_compile_string` has a third parameter.
        ("compile_position", api >= PHP_8_2),
        // Observers see builtins, and handlers can be added to a function after its first call.
        ("observes_builtins", api >= PHP_8_2),
        // Each fiber has its own observed frames, and frees them only after it has ended them.
        ("observes_fibers", api >= PHP_8_2),
        // The temporary function of `Closure::call()` is flagged as a closure.
        ("flags_called_closures", api >= PHP_8_2),
        // The engine knows the C stack's bounds, and compares its position with them.
        ("stack_limit", api >= PHP_8_3),
        ("property_hooks", api >= PHP_8_4),
        ("jit_disabled_by_default", api >= PHP_8_4),
        ("opcache_built_in", api >= PHP_8_5),
        // No installed header has this layout, so it is known only from each release's source.
        ("known_curl_handle", api <= PHP_8_5),
    ];
    // See php-tests/boundary.
    println!("cargo::rustc-check-cfg=cfg(misuse, values(any()))");
    for (name, present) in capabilities {
        println!("cargo::rustc-check-cfg=cfg({name})");
        if present {
            println!("cargo::rustc-cfg={name}");
        }
    }
}

/// A PHP that has moved a field or an opcode gets the right one. One that has dropped it, changed
/// a signature or broken an assertion in the header does not compile.
fn bind(is_thread_safe: bool) -> Result<(), Box<dyn Error>> {
    let php_config = env::var_os("PHP_CONFIG").unwrap_or("php-config".into());
    let includes = String::from_utf8(Command::new(php_config).arg("--includes").output()?.stdout)?;
    bindgen::builder()
        .header(HEADER)
        .clang_args(includes.split_whitespace())
        .clang_args(is_thread_safe.then_some("-DZTS=1"))
        .allowlist_item(BOUND.join("|"))
        .allowlist_recursively(false)
        .opaque_type("zend_extension")
        .derive_debug(false)
        .prepend_enum_name(false)
        .generate_comments(false)
        .parse_callbacks(Box::new(bindgen::CargoCallbacks::new()))
        .generate()?
        .write_to_file(PathBuf::from(env::var("OUT_DIR")?).join("php.rs"))?;
    Ok(())
}
