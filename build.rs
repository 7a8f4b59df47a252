//! Turns the version of the PHP being built for into capabilities that the code asks for.

use ext_php_rs_build::{PHPInfo, emit_rerun_if_env_changed, find_php};

const PHP_8_2: u32 = 20220829;
const PHP_8_3: u32 = 20230831;
const PHP_8_4: u32 = 20240924;

fn main() -> Result<(), Box<dyn std::error::Error>> {
    emit_rerun_if_env_changed();
    let php = PHPInfo::get(&find_php()?)?;
    let api = php.zend_version()?;

    let capabilities = [
        ("php_zts", php.thread_safety()?),
        // `zend_compile_string` has a third parameter.
        ("compile_position", api >= PHP_8_2),
        // Observers see builtins, and handlers can be added to a function after its first call.
        ("observes_builtins", api >= PHP_8_2),
        // A fiber frees its frames only after it has told the observers of its end.
        ("fiber_cleanup", api >= PHP_8_2),
        // The temporary function of `Closure::call()` is flagged as a closure.
        ("flags_called_closures", api >= PHP_8_2),
        ("interruptible_traces", api >= PHP_8_2),
        // The engine compares the C stack's position with `EG(stack_limit)`.
        ("stack_limit", api >= PHP_8_3),
        ("property_hooks", api >= PHP_8_4),
        ("jit_disabled_by_default", api >= PHP_8_4),
        ("opcache_built_in", api > PHP_8_4),
    ];
    for (name, present) in capabilities {
        println!("cargo::rustc-check-cfg=cfg({name})");
        if present {
            println!("cargo::rustc-cfg={name}");
        }
    }
    Ok(())
}
