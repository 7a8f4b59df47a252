use super::Value;
use crate::engine::sys::{self, php_stream};

/// An open PHP stream.
#[derive(Clone, Copy)]
pub struct Stream<'a> {
    raw: &'a php_stream,
    /// No other resource of the request ever has it.
    pub id: u64,
}

impl<'a> Value<'a> {
    pub fn stream(self) -> Option<Stream<'a>> {
        self.is(sys::IS_RESOURCE).then_some(())?;
        // SAFETY: the types say what the value and the resource hold. A closed resource has none.
        unsafe {
            let resource = &*self.0.value.res;
            let is_stream =
                [sys::php_file_le_stream(), sys::php_file_le_pstream()].contains(&resource.type_);
            let raw = is_stream.then(|| resource.ptr.cast::<php_stream>().as_ref())??;
            Some(Stream { raw, id: resource.handle as u64 })
        }
    }
}

impl<'a> Stream<'a> {
    /// PHP's word for what is behind it, such as `STDIO`, `MEMORY` or `tcp_socket/ssl`.
    pub fn label(self) -> &'a [u8] {
        // SAFETY: every stream has its table of operations, and that is static.
        unsafe { sys::c_bytes((*self.raw.ops).label) }.unwrap_or_default()
    }

    /// What it has read ahead.
    pub fn buffered(self) -> &'a [u8] {
        let php_stream { readbuf, readpos, writepos, .. } = *self.raw;
        if readbuf.is_null() || writepos <= readpos {
            return &[];
        }
        // SAFETY: the two positions bound the filled part of the buffer.
        unsafe {
            std::slice::from_raw_parts(readbuf.add(readpos as usize), (writepos - readpos) as usize)
        }
    }
}
