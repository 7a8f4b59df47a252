//! A cache's keys hold users' data, and must hide at least what a URL's path does.

use bstr::ByteSlice;
use proptest::{prelude::*, test_runner::RngSeed};
use xhprof_profile::sanitize::{key, url};

#[test]
fn a_key_keeps_its_words_and_loses_its_ids() {
    for (given, shape) in [
        ("price:42", "price:{id}"),
        ("laravel_cache_:user:42:profile", "laravel_cache_:user:{id}:profile"),
        ("settings", "settings"),
        ("user_42", "{id}"),
        ("session:kqzvbtrahmwe", "session:{id}"),
        ("feed/news/latest", "feed/news/latest"),
        ("avatar:photos/Ab/9x", "avatar:{id}"),
        ("login:alice@example.test", "…"),
        ("page:https://me:secret@shop.test/a", "page:…"),
        ("page:https://shop.test/alice", "page:…"),
        ("search:list?name=alice:smith", "search:…"),
        ("rate:fe80::abcd:beef", "rate:{id}:{id}:{id}:{id}"),
        ("name:Alice Smith", "name:{id}"),
        ("g:h:i:j:k:l:m:n:o:p", "g:h:i:j:k:l:m:n:…"),
    ] {
        assert_eq!(key(given.as_bytes()).to_string(), shape, "{given}");
    }
}

proptest! {
    #![proptest_config(ProptestConfig {
        cases: 5000,
        rng_seed: RngSeed::Fixed(1),
        failure_persistence: None,
        ..ProptestConfig::default()
    })]

    #[test]
    fn whatever_a_key_keeps_a_path_would_keep(given in "([a-z]{1,9}|[A-Za-z0-9+]{1,12}|[:/@?;=#. _é-]|://){0,14}") {
        let shape = key(given.as_bytes());
        for part in shape.split_str(":").filter(|&part| part != "…".as_bytes()) {
            let path = [b"/", part].concat();
            prop_assert_eq!(&*url(&path), &*path);
        }
        prop_assert_eq!(key(&shape), shape);
    }

    #[test]
    fn any_bytes_give_a_short_shape(given in prop::collection::vec(any::<u8>(), 0..2000)) {
        prop_assert!(key(&given).len() <= 8 * 65 + 3);
    }
}
