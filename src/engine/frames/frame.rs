//! A safe view of the engine's call frames.

use std::{hash::BuildHasher, marker::PhantomData, ptr::NonNull, sync::LazyLock};

use hashbrown::DefaultHashBuilder;
use xhprof_record::recorder::{CallSite, FrameId, Key, cold_path};

use super::{Class, Code, Declaration, Object, Value, names};
use crate::engine::sys::{self, zend_execute_data, zend_function, zend_op, zend_string, zval};

/// A function with one of these flags lives in memory that is soon freed and used again.
pub(in crate::engine) const TRANSIENT: u32 =
    sys::ZEND_ACC_CLOSURE | sys::ZEND_ACC_CALL_VIA_TRAMPOLINE | sys::ZEND_ACC_NEVER_CACHE;

/// A live frame that runs a function or a file's code.
#[derive(Clone, Copy)]
#[repr(transparent)]
pub struct Frame<'a> {
    raw: NonNull<zend_execute_data>,
    live: PhantomData<&'a zend_execute_data>,
}

impl<'a> Frame<'a> {
    /// # Safety
    /// `raw` is a frame with a function, and it and its callers stay on the stack for `'a`.
    #[inline(always)]
    pub(in crate::engine) unsafe fn new(raw: *mut zend_execute_data) -> Self {
        // SAFETY: the caller's promise.
        Self { raw: unsafe { NonNull::new_unchecked(raw) }, live: PhantomData }
    }

    /// The running frames, innermost first. Generators that only delegate are not among them.
    ///
    /// # Safety
    /// PHP is stopped in one of our callbacks, and stays so for `'a`.
    pub(in crate::engine) unsafe fn running() -> impl Iterator<Item = Self> {
        // SAFETY: the caller's promise makes the whole chain live.
        unsafe {
            let innermost = NonNull::new((*sys::eg()).current_execute_data);
            std::iter::successors(innermost, |raw| NonNull::new(raw.as_ref().prev_execute_data))
                .filter(|raw| !raw.as_ref().func.is_null())
                .map(|raw| Frame::new(raw.as_ptr()))
        }
    }

    pub(in crate::engine) fn as_ptr(self) -> *mut zend_execute_data {
        self.raw.as_ptr()
    }

    #[inline(always)]
    fn data(self) -> &'a zend_execute_data {
        // SAFETY: the promise made to `new`.
        unsafe { self.raw.as_ref() }
    }

    #[inline(always)]
    pub(in crate::engine) fn function(self) -> *mut zend_function {
        self.data().func
    }

    #[inline(always)]
    pub(in crate::engine) fn flags(self) -> u32 {
        // SAFETY: every kind of function starts with the common fields.
        unsafe { (*self.function()).common.fn_flags }
    }

    #[inline(always)]
    fn name(self) -> *mut zend_string {
        // SAFETY: as in `flags`.
        unsafe { (*self.function()).common.function_name }
    }

    #[inline(always)]
    pub fn is_builtin(self) -> bool {
        // SAFETY: as in `flags`.
        u32::from(unsafe { (*self.function()).type_ }) == sys::ZEND_INTERNAL_FUNCTION
    }

    #[inline(always)]
    pub(in crate::engine) fn op_array(self) -> Option<&'a sys::zend_op_array> {
        // SAFETY: whatever is not a builtin is an op array.
        (!self.is_builtin()).then(|| unsafe { &(*self.function()).op_array })
    }

    #[inline(always)]
    pub fn site(self) -> CallSite {
        CallSite { frame: id_of(self.raw.as_ptr()), caller: id_of(self.data().prev_execute_data) }
    }

    /// Every frame below this one, the engine's placeholders too.
    #[inline(always)]
    pub fn callers(self) -> impl Iterator<Item = FrameId> {
        let mut raw = self.raw;
        std::iter::from_fn(move || {
            // SAFETY: the promise made to `new`.
            raw = NonNull::new(unsafe { raw.as_ref() }.prev_execute_data)?;
            Some(id_of(raw.as_ptr()))
        })
    }

    /// The function stays where it is until the request ends.
    #[inline(always)]
    pub(in crate::engine) fn is_stable(self) -> bool {
        self.flags() & TRANSIENT == 0 && !self.may_be_unflagged_closure()
    }

    #[inline(always)]
    fn may_be_unflagged_closure(self) -> bool {
        !cfg!(flags_called_closures) && self.call_flags() & sys::ZEND_CALL_DYNAMIC != 0
    }

    #[inline(always)]
    fn call_flags(self) -> u32 {
        // SAFETY: `This` holds them in its type field.
        unsafe { self.data().This.u1.type_info }
    }

    /// Stands for the function until the request ends, provided that it [lasts](Self::key_lasts).
    /// `None` for what is no call: a forwarder, or the making of a generator.
    #[inline(always)]
    pub fn key(self) -> Option<Key> {
        if self.flags() & (TRANSIENT | sys::ZEND_ACC_GENERATOR) == 0
            && !self.may_be_unflagged_closure()
        {
            return Some(Key(self.function().addr() as u64));
        }
        cold_path();
        (!self.is_forwarder() && !self.creates_generator()).then_some(self.sum_of_addresses())
    }

    /// Two different functions agree on it once in 2^61 pairs.
    #[inline(always)]
    fn sum_of_addresses(self) -> Key {
        let [name, scope, file, line] = self.addresses();
        let sum = (name as u64)
            .wrapping_add((scope as u64).wrapping_mul(0x9e37_79b9_7f4a_7c15))
            .wrapping_add((file as u64).wrapping_mul(0xc2b2_ae3d_27d4_eb4f))
            .wrapping_add((line as u64).wrapping_mul(0xd6e8_feb8_6659_fd93));
        Key(sum)
    }

    #[inline(always)]
    fn addresses(self) -> [usize; 4] {
        let (file, line) =
            self.op_array().map_or((0, 0), |code| (code.filename.addr(), code.line_start));
        // SAFETY: as in `flags`.
        [self.name().addr(), unsafe { (*self.function()).common.scope }.addr(), file, line as usize]
    }

    /// A stand-in for `__call` or `__invoke`. It frees its function before it returns.
    #[inline(always)]
    pub fn is_forwarder(self) -> bool {
        self.flags() & sys::ZEND_ACC_CALL_VIA_TRAMPOLINE != 0
    }

    /// False for a file's own code, and for the stand-ins that forward to `__call` or `__invoke`.
    #[inline(always)]
    pub fn is_call(self) -> bool {
        // SAFETY: the module is read only from a builtin.
        let has_module = || !unsafe { (*self.function()).internal_function.module }.is_null();
        names::is_call(self.flags(), !self.name().is_null(), self.is_builtin(), has_module)
    }

    /// One of this extension's own PHP functions.
    pub fn is_ours(self) -> bool {
        self.builtin_name().is_some_and(|name| name.starts_with(b"xhprof_"))
    }

    /// Without its class.
    pub fn builtin_name(self) -> Option<&'a [u8]> {
        // SAFETY: a live frame keeps its function's name alive.
        unsafe { sys::bytes_of(self.name()) }.filter(|_| self.is_builtin())
    }

    /// The first entry into a generator function, which only makes the object.
    #[inline(always)]
    pub(in crate::engine) fn creates_generator(self) -> bool {
        self.flags() & sys::ZEND_ACC_GENERATOR != 0
            && self.call_flags() & sys::ZEND_CALL_GENERATOR == 0
    }

    /// A file's own code, and not that of `eval()`.
    #[inline(always)]
    pub fn is_file(self) -> bool {
        // SAFETY: as in `flags`.
        self.name().is_null()
            && u32::from(unsafe { (*self.function()).type_ }) == sys::ZEND_USER_FUNCTION
    }

    /// It has a node in the tree. The main script's code is `main()`.
    #[inline(always)]
    pub fn is_recorded(self) -> bool {
        self.is_call() || self.is_file() && !self.data().prev_execute_data.is_null()
    }

    /// False for a file, whose address is soon used again, and for a closure whose strings may be
    /// freed with it. Holding references on them instead would show in the program's memory use.
    #[inline]
    pub fn key_lasts(self) -> bool {
        !self.name().is_null() && (self.is_stable() || self.has_interned_strings())
    }

    #[inline]
    fn has_interned_strings(self) -> bool {
        // SAFETY: a live frame keeps its function's strings alive.
        let is_interned = |string: *mut zend_string| unsafe {
            string.as_ref().is_none_or(|string| string.gc.u.type_info & sys::GC_IMMUTABLE != 0)
        };
        is_interned(self.name()) && self.op_array().is_none_or(|code| is_interned(code.filename))
    }

    /// Stands for the function or the file until the request ends, whatever it is.
    #[inline(always)]
    pub fn identity(self) -> Key {
        if self.is_stable() && !self.name().is_null() {
            return Key(self.function().addr() as u64);
        }
        if self.has_interned_strings() { self.sum_of_addresses() } else { self.hash_of_strings() }
    }

    #[inline(never)]
    fn hash_of_strings(self) -> Key {
        static HASHER: LazyLock<DefaultHashBuilder> = LazyLock::new(Default::default);
        let [_, scope, _, line] = self.addresses();
        // SAFETY: as in `has_interned_strings`.
        Key(HASHER.hash_one((unsafe { sys::bytes_of(self.name()) }, scope, self.file(), line)))
    }

    pub fn file(self) -> Option<&'a [u8]> {
        // SAFETY: as in `has_interned_strings`.
        unsafe { sys::bytes_of(self.op_array()?.filename) }
    }

    pub fn class(self) -> Option<Class<'a>> {
        // SAFETY: a live frame keeps its function's class alive.
        unsafe { (*self.function()).common.scope.as_ref() }.map(Class)
    }

    /// Its code, and the index of the instruction that it stands at.
    #[inline(always)]
    pub(super) fn position(self) -> Option<(Code<'a>, usize)> {
        let code = Code(self.op_array()?);
        Some((code, code.index_of(self.data().opline.addr())?))
    }

    /// Its function and its instruction, which are only compared. It reads nothing but the frame.
    #[inline(always)]
    pub fn spot(self) -> [usize; 2] {
        [self.function().addr(), self.data().opline.addr()]
    }

    /// An equal spot means the same code until the request ends. Opcache's code has no refcount.
    pub fn spot_lasts(self) -> bool {
        self.op_array().is_some_and(|code| {
            code.refcount.is_null() || self.is_stable() && !self.name().is_null()
        })
    }

    /// That of the call which it is making. Zero where unknown.
    #[inline(always)]
    pub fn line(self) -> u32 {
        self.position().map_or(0, |(code, at)| code.instructions()[at].lineno)
    }

    /// That of the instruction at an address, if it is one of its own.
    pub fn line_at(self, instruction: usize) -> Option<u32> {
        let code = Code(self.op_array()?);
        let exact = code.index_of(instruction).map(|index| &code.instructions()[index]);
        exact
            .filter(|&found| std::ptr::from_ref(found).addr() == instruction)
            .map(|found| found.lineno)
    }

    /// It runs PHP code that is in a file.
    pub fn has_lines(self) -> bool {
        self.is_file() || self.is_call() && !self.is_builtin()
    }

    #[inline]
    pub fn declaration(self) -> Declaration<'a> {
        // SAFETY: as in `has_interned_strings`.
        let Some(name) = (unsafe { sys::bytes_of(self.name()) }) else {
            return Declaration::File(self.file().unwrap_or_default());
        };
        let line = self.op_array().map_or(0, |code| code.line_start);
        Declaration::Function {
            class: self.class().map(Class::name),
            name,
            file: self.file(),
            line,
        }
    }

    /// The function was just entered or resumed, so time that has passed was not spent in it.
    pub fn has_run_nothing(self) -> bool {
        let Some((code, at)) = self.position() else { return false };
        let (before, after) = code.instructions().split_at(at);
        let resumed = before.last().is_some_and(|last| {
            let opcode = u32::from(last.opcode);
            matches!(opcode, sys::ZEND_GENERATOR_CREATE | sys::ZEND_YIELD | sys::ZEND_YIELD_FROM)
        });
        // The engine skips the instructions that receive arguments which need no check.
        let entered = at <= code.0.num_args as usize;
        // A loop that starts right here is interrupted at the same place, and far more often.
        (entered || resumed) && !after.iter().any(|jump| code.jump_target(jump) == Some(at))
    }

    /// The caller, if it is PHP code.
    pub fn php_caller(self) -> Option<Self> {
        // SAFETY: the promise made to `new`.
        unsafe {
            let caller = self.data().prev_execute_data;
            caller.as_ref()?.func.as_ref()?;
            Some(Frame::new(caller)).filter(|caller| !caller.is_builtin())
        }
    }

    /// The instruction that called this frame, and the run-time cache that it uses.
    pub(in crate::engine) fn calling_instruction(
        self,
    ) -> Option<(&'a zend_op, *mut std::ffi::c_void)> {
        let caller = self.php_caller()?.data();
        // SAFETY: a frame of PHP code always has an instruction.
        Some((unsafe { &*caller.opline }, caller.run_time_cache.cast()))
    }

    pub fn is_called_by_php_function(self) -> bool {
        self.php_caller().is_some_and(Frame::is_call)
    }

    pub(in crate::engine) fn is_property_hook(self) -> bool {
        // SAFETY: as in `has_interned_strings`.
        unsafe { sys::bytes_of(self.name()) }.is_some_and(|name| name.starts_with(b"$"))
    }

    /// A builtin's `$this` and then its arguments. PHP code keeps its arguments elsewhere.
    fn operands(self) -> impl Iterator<Item = &'a zval> {
        // SAFETY: `This` counts the arguments, and a builtin's lie right after its frame.
        let arguments = unsafe {
            let count = if self.is_builtin() { self.data().This.u2.num_args } else { 0 };
            let first = self.raw.as_ptr().cast::<zval>().add(sys::XHPROF_FRAME_SLOTS);
            std::slice::from_raw_parts(first, count as usize)
        };
        std::iter::once(&self.data().This).chain(arguments)
    }

    /// A builtin's, counted from 0.
    pub fn argument(self, index: usize) -> Option<Value<'a>> {
        self.operands().nth(index + 1).map(Value::in_slot)
    }

    /// The bits of the first argument, which are never followed.
    pub fn first_argument_bits(self) -> Option<u64> {
        // SAFETY: a frame with arguments has at least one slot after it.
        unsafe {
            let first = self.raw.as_ptr().cast::<zval>().add(sys::XHPROF_FRAME_SLOTS);
            let count = self.data().This.u2.num_args.min((*self.function()).common.num_args);
            (count > 0 && u32::from((*first).u1.v.type_) >= sys::IS_LONG)
                .then(|| (*first).value.lval as u64)
        }
    }

    pub fn string_arguments(self) -> impl Iterator<Item = &'a [u8]> {
        self.operands().filter_map(|value| Value(value).string())
    }

    pub(in crate::engine) fn integer_arguments(self) -> impl Iterator<Item = i64> {
        self.operands().skip(1).map_while(zval::long)
    }

    /// `None` where there is none, or it is null.
    pub(in crate::engine) fn first_argument_as_bool(self) -> Option<bool> {
        self.operands().nth(1).filter(|value| !value.is_null()).map(zval::coerce_to_bool)
    }

    /// `$this`, or the object that the function form of a method takes in its place.
    pub fn subject(self) -> Option<Object<'a>> {
        self.operands().take(2).find_map(|value| Value(value).object())
    }
}

#[inline(always)]
pub(in crate::engine) fn id_of(frame: *const zend_execute_data) -> FrameId {
    FrameId(frame.addr())
}
