//! The PHP functions' signatures, as `stubs/xhprof.stub.php` declares them.
//!
//! Parsing an argument and raising an error can both run PHP code. So the one happens before the
//! function's body, and the other after it.

use std::{
    mem::{ManuallyDrop, MaybeUninit},
    os::unix::ffi::OsStrExt,
};

use ext_php_rs::{
    args::Arg,
    builders::{FunctionBuilder, ModuleBuilder},
    flags::DataType,
    types::Zval,
    zend::ExecuteData,
};
use xhprof_profile::Profile;
use xhprof_record::recorder::CallSite;

use super::{
    Request, Value,
    entry::{contain, in_request},
    frames::{id_of, results},
    hooks,
    listener::notify,
    profiler::tell,
    report, sys,
};

pub enum Reply {
    Null,
    Path(std::path::PathBuf),
    ClassicArray(Box<Profile>),
}

/// The function returns null, unless it throws.
pub enum Refusal {
    Warning(String),
    /// No error handler sees it, and so none can turn it into an exception.
    UnhandledWarning(String),
    /// With the argument's position, from 1.
    TypeError(u32, String),
    ValueError(u32, String),
}

pub trait Api {
    const CONSTANTS: &[(&str, i64)];

    fn enable(
        request: Request<'_>,
        flags: i64,
        options: Option<Value<'_>>,
    ) -> Result<Reply, Refusal>;

    fn sample_enable(request: Request<'_>, flags: i64) -> Result<Reply, Refusal>;

    fn disable(request: Request<'_>) -> Result<Reply, Refusal>;

    fn save(request: Request<'_>, path: Option<&[u8]>) -> Result<Reply, Refusal>;

    fn label(request: Request<'_>, name: &[u8], value: &[u8]) -> Result<Reply, Refusal>;
}

pub(super) fn register<A: Api>(module: ModuleBuilder<'_>) -> ModuleBuilder<'_> {
    let optional = |name, kind, default| Arg::new(name, kind).allow_null().default(default);
    let enable = FunctionBuilder::new("xhprof_enable", enable::<A>)
        .not_required()
        .arg(Arg::new("flags", DataType::Long).default("0"))
        .arg(optional("options", DataType::Array, "[]"));
    let sample_enable = FunctionBuilder::new("xhprof_sample_enable", sample_enable::<A>)
        .not_required()
        .arg(Arg::new("flags", DataType::Long).default("0"));
    let save = FunctionBuilder::new("xhprof_save", save::<A>).not_required().arg(optional(
        "path",
        DataType::String,
        "null",
    ));
    let label = FunctionBuilder::new("xhprof_label", label::<A>)
        .arg(Arg::new("name", DataType::String))
        .arg(Arg::new("value", DataType::String));
    let span = FunctionBuilder::new("xhprof_span", span)
        .arg(Arg::new("name", DataType::String))
        .arg(Arg::new("work", DataType::Callable));
    let functions = [
        (enable, DataType::Void),
        (FunctionBuilder::new("xhprof_disable", disable::<A>), DataType::Array),
        (sample_enable, DataType::Void),
        (FunctionBuilder::new("xhprof_sample_disable", disable::<A>), DataType::Array),
        (save, DataType::String),
        (label, DataType::Void),
        (span, DataType::Mixed),
    ];
    let module = (functions.into_iter()).fold(module, |module, (function, kind)| {
        module.function(function.returns(kind, false, true))
    });
    A::CONSTANTS.iter().fold(module, |module, &(name, value)| module.constant((name, value, &[])))
}

/// PHP's own parser, so that coercion, named arguments and errors are those of any builtin. It
/// returns from the handler once PHP has thrown.
macro_rules! parse {
    ($call:expr, $format:literal $(, $out:ident)*) => {
        // SAFETY: `$call` is the running builtin's frame, and each format names the types of the
        // locals that follow it. What they point to lives as long as the frame.
        let outcome = unsafe {
            sys::zend_parse_parameters($call.This.u2.num_args, $format.as_ptr() $(, &raw mut $out)*)
        };
        if outcome != sys::SUCCESS {
            return;
        }
    };
}

extern "C" fn enable<A: Api>(call: &mut ExecuteData, result: &mut Zval) {
    let (mut flags, mut options) = (0i64, std::ptr::null::<Zval>());
    parse!(call, c"|la!", flags, options);
    // SAFETY: as in `parse`.
    let options = unsafe { options.as_ref() }.map(Value);
    answer(result, |request| A::enable(request, flags, options));
}

extern "C" fn sample_enable<A: Api>(call: &mut ExecuteData, result: &mut Zval) {
    let mut flags = 0i64;
    parse!(call, c"|l", flags);
    answer(result, |request| A::sample_enable(request, flags));
}

extern "C" fn disable<A: Api>(call: &mut ExecuteData, result: &mut Zval) {
    parse!(call, c"");
    answer(result, A::disable);
}

extern "C" fn save<A: Api>(call: &mut ExecuteData, result: &mut Zval) {
    let mut path = std::ptr::null::<sys::zend_string>();
    parse!(call, c"|P!", path);
    // SAFETY: as in `parse`.
    let path = unsafe { sys::bytes_of(path) };
    answer(result, |request| A::save(request, path));
}

extern "C" fn label<A: Api>(call: &mut ExecuteData, result: &mut Zval) {
    let [mut name, mut value] = [std::ptr::null::<sys::zend_string>(); 2];
    parse!(call, c"SS", name, value);
    // SAFETY: as in `parse`.
    let [name, value] =
        [name, value].map(|text| unsafe { sys::bytes_of(text) }.unwrap_or_default());
    answer(result, |request| A::label(request, name, value));
}

extern "C" fn span(call: &mut ExecuteData, result: &mut Zval) {
    let mut name = std::ptr::null::<sys::zend_string>();
    // Neither is ever dropped, since the value inside the first is only borrowed.
    let mut work = MaybeUninit::<sys::zend_fcall_info>::zeroed();
    let mut cache = MaybeUninit::<sys::zend_fcall_info_cache>::zeroed();
    parse!(call, c"Sf", name, work, cache);
    let site = CallSite { frame: id_of(call), caller: id_of(call.prev_execute_data) };
    // SAFETY: as in `parse`. Nothing with a destructor is held while the work runs.
    unsafe {
        tell!(begin_span(site, sys::bytes_of(name).unwrap_or_default()));
        notify(|listener, request| listener.span_starts(request, site.frame.0));
        let mut returned = ManuallyDrop::new(Zval::new());
        (*work.as_mut_ptr()).retval = &raw mut *returned;
        sys::zend_call_function(work.as_mut_ptr(), cache.as_mut_ptr());
        // It is undefined after a throw, and a reference if the work returns one.
        if returned.get_type() != DataType::Undef {
            let copy = ManuallyDrop::new(returned.dereference().shallow_clone());
            (result.value, result.u1) = (copy.value, copy.u1);
            sys::zval_ptr_dtor(&raw mut *returned);
        }
        notify(|listener, request| listener.span_ends(request, site.frame.0));
    }
    tell!(end(site.frame));
}

fn answer(result: &mut Zval, body: impl FnOnce(Request<'_>) -> Result<Reply, Refusal>) {
    // SAFETY: PHP has called one of our functions.
    match unsafe { in_request(body) } {
        None | Some(Ok(Reply::Null)) => {}
        Some(Ok(Reply::Path(path))) => results::return_string(path.as_os_str().as_bytes(), result),
        Some(Ok(Reply::ClassicArray(profile))) => {
            contain(|| results::return_classic_array(&profile, result));
        }
        Some(Err(Refusal::Warning(message))) => report::warn(&message),
        Some(Err(Refusal::UnhandledWarning(message))) => report::warn_unhandled(&message),
        Some(Err(Refusal::TypeError(position, problem))) => {
            report::throw(sys::zend_argument_type_error, position, &problem);
        }
        Some(Err(Refusal::ValueError(position, problem))) => {
            report::throw(sys::zend_argument_value_error, position, &problem);
        }
    }
    hooks::release_adopted();
}
