use bstr::ByteSlice;

use crate::engine::{Object, Request};

const NS_SPECIAL: i64 = -1;

/// `index.php edit`, `Special:Search` or `api.php query`, and never a page's title.
pub fn route(request: Request<'_>) -> Option<Vec<u8>> {
    // Classes have moved into namespaces over the releases.
    let first = |old, new| request.objects_of(new).chain(request.objects_of(old)).next();
    match request.constant("MW_ENTRY_POINT")?.string()? {
        b"api" => {
            let module =
                first("apimain", r"mediawiki\api\apimain")?.path(&["mModule", "mModuleName"])?;
            Some([b"api.php ", module.string()?].concat())
        }
        b"index" => {
            let context = first("requestcontext", r"mediawiki\context\requestcontext")?;
            let title = context.property("title")?.object()?;
            if title.property("mNamespace")?.integer()? != NS_SPECIAL {
                // It is `nosuchaction` for any that is not registered.
                return Some([b"index.php ", context.property("action")?.string()?].concat());
            }
            let factory = request.objects_of(r"mediawiki\specialpage\specialpagefactory").next();
            let name = factory.and_then(|factory| special_page(factory, title));
            Some([b"Special:", name.unwrap_or(b"*")].concat())
        }
        _ => None,
    }
}

/// The registered name of the page that the title is an alias of.
fn special_page<'a>(factory: Object<'a>, title: Object<'a>) -> Option<&'a [u8]> {
    let alias = title.property("mDbkeyform")?.string()?.split_str("/").next()?;
    factory.property("aliases")?.entry(alias.to_str().ok()?.to_uppercase())?.string()
}
