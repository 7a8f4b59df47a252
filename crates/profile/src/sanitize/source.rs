//! Code can be included from a URL, through a stream wrapper.

use std::borrow::Cow;

use bstr::ByteSlice;

use super::url::scheme_length;
use crate::Function;

/// Drops a URL's credentials and query, and the body of a `data:` URL. A file's path stays.
pub fn source_path(path: &[u8]) -> Cow<'_, [u8]> {
    if path.starts_with(b"data:") {
        return Cow::Borrowed(b"data:");
    }
    let Some((scheme, rest)) = scheme_length(path).map(|length| path.split_at(length)) else {
        return Cow::Borrowed(path);
    };
    // As in `phar:///srv/tool.phar/a.php`, where `?` and `@` are a file name's own.
    if rest.starts_with(b"/") {
        return Cow::Borrowed(path);
    }
    let address = rest.rsplit_str("@").next().unwrap_or_default();
    // An `@` in the query cannot be told from one that ends a password with a `?` in it.
    let is_clear = !rest[..rest.len() - address.len()].contains(&b'?');
    let kept = address.split(|byte| b"?#".contains(byte)).next().filter(|_| is_clear);
    Cow::Owned([scheme, kept.unwrap_or(super::ELLIPSIS)].concat())
}

/// From PHP 8.4 a closure's name can hold its file's path too.
pub fn source(mut function: Function) -> Function {
    if let Some(file) = &function.file
        && let safe = source_path(file)
        && *safe != **file
    {
        function.name = function.name.replace(&**file, &safe).into();
        function.file = Some(safe.into());
    }
    function
}
