//! Ways to read memory through pointers that may be wrong.

use hashbrown::{HashMap, hash_map::Entry};

/// # Safety
/// Any bits are a value of this type.
pub unsafe trait Plain: Copy + Default {}
// SAFETY: they are integers.
unsafe impl Plain for u8 {}
// SAFETY: as above.
unsafe impl Plain for u32 {}
// SAFETY: as above.
unsafe impl Plain for usize {}

pub trait Memory {
    /// `None` where the address is not mapped.
    fn copy(&mut self, address: usize, into: &mut [u8]) -> Option<()>;

    #[inline(always)]
    fn read<T: Plain>(&mut self, address: usize) -> Option<T> {
        let mut value = T::default();
        // SAFETY: these are the value's own bytes, and it may hold any.
        let bytes =
            unsafe { std::slice::from_raw_parts_mut((&raw mut value).cast(), size_of::<T>()) };
        self.copy(address, bytes).map(|()| value)
    }
}

/// Follows pointers as they are.
pub struct Trusted(());

impl Trusted {
    /// # Safety
    /// It is given only addresses that can be read.
    pub unsafe fn new() -> Self {
        Self(())
    }
}

impl Memory for Trusted {
    #[inline(always)]
    fn copy(&mut self, address: usize, into: &mut [u8]) -> Option<()> {
        let from = std::ptr::with_exposed_provenance(address);
        // SAFETY: the promise made to `new`.
        unsafe { std::ptr::copy_nonoverlapping(from, into.as_mut_ptr(), into.len()) };
        Some(())
    }
}

/// Asks the CPU to fetch the 128 bytes at any address, which need not be mapped.
#[inline(always)]
pub fn prefetch(address: usize) {
    for line in [address, address.wrapping_add(64)] {
        // SAFETY: it is only a hint, and never faults.
        unsafe {
            #[cfg(target_arch = "x86_64")]
            std::arch::asm!("prefetcht0 [{}]", in(reg) line, options(nostack, readonly, preserves_flags));
            #[cfg(target_arch = "aarch64")]
            std::arch::asm!("prfm pldl1keep, [{}]", in(reg) line, options(nostack, readonly, preserves_flags));
        }
    }
}

/// The smallest page of any machine.
const PAGE: usize = 4096;

/// For a signal handler: it asks the kernel once per page, and allocates nothing.
pub struct Probed {
    readable_pages: [usize; 64],
}

impl Probed {
    /// # Safety
    /// Nothing that it reads is unmapped while it exists.
    pub unsafe fn new() -> Self {
        Self { readable_pages: [usize::MAX; 64] }
    }

    #[inline(always)]
    fn is_readable(&mut self, page: usize) -> bool {
        let known = &mut self.readable_pages[page % 64];
        if *known != page && probe(page) {
            *known = page;
        }
        *known == page
    }
}

/// The kernel reads the mask before it refuses the request, so the error tells the two apart.
fn probe(page: usize) -> bool {
    const NO_SUCH_REQUEST: libc::c_int = -1;
    // SAFETY: the call always fails, and changes nothing.
    page != 0
        && unsafe {
            libc::syscall(libc::SYS_rt_sigprocmask, NO_SUCH_REQUEST, page * PAGE, 0usize, 8usize);
            *libc::__errno_location() == libc::EINVAL
        }
}

/// False in a sandbox or an emulator that checks in another order.
pub fn can_probe() -> bool {
    !probe(usize::MAX / PAGE) && probe((&raw const *Box::new(0u8)).addr() / PAGE)
}

impl Memory for Probed {
    #[inline(always)]
    fn copy(&mut self, address: usize, into: &mut [u8]) -> Option<()> {
        let mut pages = address / PAGE..address.checked_add(into.len())?.div_ceil(PAGE);
        pages.all(|page| self.is_readable(page)).then_some(())?;
        // SAFETY: the pages are mapped, and stay so by the promise made to `new`.
        unsafe { Trusted::new() }.copy(address, into)
    }
}

/// Enough for the deepest stack that is sampled.
const MAX_PAGES: usize = 1024;

/// For another thread's memory, which may be unmapped at any moment. The kernel copies it by the
/// page, and each stays as it was first read.
#[derive(Default)]
pub struct Copied {
    pages: HashMap<usize, Vec<u8>>,
    process: Option<libc::pid_t>,
}

impl Copied {
    /// The error says why the kernel does not allow this.
    pub fn check() -> std::io::Result<()> {
        static BYTE: u8 = 0;
        let byte = Self::default().read::<u8>((&raw const BYTE).expose_provenance());
        byte.map(drop).ok_or_else(std::io::Error::last_os_error)
    }

    fn page(&mut self, number: usize) -> Option<&[u8]> {
        if self.pages.len() == MAX_PAGES {
            self.pages.clear();
        }
        let vacant = match self.pages.entry(number) {
            Entry::Occupied(known) => return Some(known.into_mut()),
            Entry::Vacant(vacant) => vacant,
        };
        let mut page = vec![0; PAGE];
        let local = libc::iovec { iov_base: page.as_mut_ptr().cast(), iov_len: PAGE };
        let remote = libc::iovec { iov_base: (number * PAGE) as *mut _, iov_len: PAGE };
        let process = *self.process.get_or_insert_with(|| std::process::id() as libc::pid_t);
        // SAFETY: the kernel checks the other side, and this side has that size.
        let copied = unsafe { libc::process_vm_readv(process, &local, 1, &remote, 1, 0) };
        (copied == PAGE as isize).then(|| vacant.insert(page).as_slice())
    }
}

impl Memory for Copied {
    fn copy(&mut self, mut address: usize, mut into: &mut [u8]) -> Option<()> {
        while !into.is_empty() {
            let available = &self.page(address / PAGE)?[address % PAGE..];
            let part = into.split_off_mut(..into.len().min(available.len()))?;
            part.copy_from_slice(&available[..part.len()]);
            address += part.len();
        }
        Some(())
    }
}
