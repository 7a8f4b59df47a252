use proptest::{prelude::*, test_runner::RngSeed};
use xhprof_profile::{
    Flags, Mode,
    token::{Error, Grant, PublicKey, SecretKey},
};

const GRANT: Grant = Grant {
    mode: Mode::Hierarchical,
    flags: Flags { cpu: true, memory: true, no_builtins: false, heap: false },
};

/// The first key of RFC 8032, section 7.1.
fn known_key() -> SecretKey {
    let text = "\u{feff}xhprof-secret-9d61b19deffd5a60ba844af492ec2cc44449c5697b326919703bac031cae7f60\r\n";
    SecretKey::parse(text.as_bytes()).unwrap()
}

#[test]
fn keys_are_ed25519_in_hexadecimal() {
    let public = "d75a980182b10ab7d54bfed3c964073a0ee172f3daa62325af021a68f707511a";
    assert_eq!(known_key().public_key().to_string(), public);
    assert_eq!(PublicKey::parse(public.as_bytes()), Ok(known_key().public_key()));
}

#[test]
fn what_is_no_public_key_is_refused() {
    assert_eq!(PublicKey::parse(known_key().reveal().as_bytes()), Err(Error::SecretForPublic));
    for text in ["", "abc", &"0".repeat(64), &"g".repeat(64)] {
        assert_eq!(PublicKey::parse(text.as_bytes()), Err(Error::NotPublicKey));
    }
}

#[test]
fn a_token_holds_until_it_expires_and_for_its_key_alone() {
    let key = known_key();
    for grant in [GRANT, Grant { mode: Mode::Sampled, flags: Flags::default() }] {
        let token = key.sign(grant, u64::MAX);
        assert!(token.bytes().all(|byte| byte.is_ascii_alphanumeric() || byte == b'.'));
        assert_eq!(key.public_key().verify(token.as_bytes(), 0), Some(grant));
    }
    let token = key.sign(GRANT, 1000);
    assert_eq!(key.public_key().verify(token.as_bytes(), 999), Some(GRANT));
    assert_eq!(key.public_key().verify(token.as_bytes(), 1000), None);
    assert_eq!(SecretKey::generate().unwrap().public_key().verify(token.as_bytes(), 999), None);
}

proptest! {
    #![proptest_config(ProptestConfig {
        cases: 100,
        rng_seed: RngSeed::Fixed(1),
        failure_persistence: None,
        ..ProptestConfig::default()
    })]

    #[test]
    fn a_changed_token_is_refused(at in prop_oneof![0..20usize, 20..148usize], byte in prop_oneof![b'0'..=b'9', any::<u8>()]) {
        let mut token = known_key().sign(GRANT, 1000).into_bytes();
        prop_assume!(!token[at].eq_ignore_ascii_case(&byte));
        token[at] = byte;
        prop_assert_eq!(known_key().public_key().verify(&token, 0), None);
        prop_assert_eq!(known_key().public_key().verify(&token[..at], 0), None);
    }
}
