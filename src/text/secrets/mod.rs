//! Finds keys, tokens and passwords, so that we do not copy them out of the place where a host's masks look for them.
//!
//! A secret is known by the label before it (`labelled`), or by its own shape (`shapes`). A wrong guess hides a word
//! that recall still has, so doubt counts as a secret.

mod labelled;
mod shapes;

use std::borrow::Cow;
use std::ops::Range;

pub use labelled::{is_secret_label, labelled_secrets, mentions_secret};
pub use shapes::{has_secret_shape, is_id_label};

pub const MASK: &str = "[secret]";

/// The text with `MASK` in place of each secret.
pub fn masked(text: &str) -> Cow<'_, str> {
    let mut secrets = labelled_secrets(text);
    secrets.extend(shapes::shaped_secrets(text));
    if secrets.is_empty() {
        return text.into();
    }
    secrets.sort_unstable_by_key(|secret| secret.start);
    let (mut masked, mut done) = (String::new(), 0);
    for Range { start, end } in secrets {
        if start >= done {
            masked.extend([&text[done..start], MASK]);
        }
        done = done.max(end);
    }
    (masked + &text[done..]).into()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_secret_is_masked_and_its_label_stays() {
        for (text, expected) in [
            ("DB_PASSWORD=p@ss!Word_1234 PORT=80", "DB_PASSWORD=# PORT=80"),
            ("export MAPS_KEY='two words'", "export MAPS_KEY='#'"),
            ("SECRET_KEY_BASE = 0f3a9c1d", "SECRET_KEY_BASE = #"),
            ("{\"accessToken\":\"abcdef\",\"id\":7}", "{\"accessToken\":\"#\",\"id\":7}"),
            (r#"{\"client_secret\": \"abcdef\"}"#, r##"{\"client_secret\": \"#\"}"##),
            ("  password: correcthorse", "  password: #"),
            ("Your new password is Tr0ub4dor.", "Your new password is #"),
            ("curl -H 'Authorization: Bearer abc.def' x", "curl -H 'Authorization: Bearer #' x"),
            ("curl -H 'X-Api-Key: 4f9a77c1' x", "curl -H 'X-Api-Key: #' x"),
            ("curl -u ann:letmein x", "curl -u ann:# x"),
            ("deploy --token abcdef --force", "deploy --token # --force"),
            ("mysql -u root -pletmein shop", "mysql -u root -p# shop"),
            ("docker login -u ann -p letmein hub", "docker login -u ann -p # hub"),
            ("postgres://app:let@me@db.test/shop", "postgres://app:#@db.test/shop"),
            ("https://x.test/a?page=2&key=abcd12&b=1", "https://x.test/a?page=2&key=#&b=1"),
            ("<password>letmein</password>", "<password>#</password>"),
            ("found AKIAQQQQWWWW2222EEEE, sk-test-0000aaaa1111.", "found #, #."),
            ("got k8Vq2Zr/Lw4Xn7Tb1Yc5Hm9Pd3Gs6Fj0Ae+u today", "got # today"),
            ("-----BEGIN RSA PRIVATE KEY-----\nabc\ndef\n-----END RSA", "-----BEGIN RSA PRIVATE KEY-----#-----END RSA"),
        ] {
            assert_eq!(masked(text), expected.replace('#', MASK));
            assert_eq!(masked(&masked(text)), masked(text));
        }
    }

    #[test]
    fn a_labelled_secret_is_found_among_any_other_text() {
        let mut random = fastrand::Rng::with_seed(3);
        let pieces =
            ["key", "Token", " ", "=", ":", "é", "密", "://", "@", " -p", "\\", "<", "curl", "9", "\n", "-----"];
        let mut noise =
            || -> String { (0..random.usize(..30)).map(|_| pieces[random.usize(..pieces.len())]).collect() };
        for _ in 0..3000 {
            let text = format!("{}\nDB_PASSWORD=walnut\n{}", noise(), noise());
            assert!(!masked(&text).contains("walnut"), "{text:?}");
        }
    }

    #[test]
    fn what_is_no_secret_stays() {
        for text in [
            "--- PASS: TestToken_Exchange (0.01s)",
            "Error: invalid token: expired. Unexpected token '}'",
            "max_tokens=4096 key=user_name author: ann42 pass=40",
            "const token = await readToken(); apiKey: process.env.KEY, password: string;",
            "curl -H \"Authorization: Bearer $TOKEN\" http://localhost:3000/@scope/a",
            "tokenmanager/token.go:41:7: auth.go:12: undefined: x",
            "mkdir -p build && git push -u origin main && docker run -u 1000:1000 -p 80:80 x",
            "commit 4be91c7d0a3f5e6b7c8d9e0f1a2b3c4d5e6f7a8b in /Users/ann/T/019f5cfd-b70b-73a1-ad47-32159be95bba",
            "task-runner-for-tests getHTTPResponseForOAuth2UserByIDAndURLV2",
            "{\"id\":\"ch_3MmlLrLkdIwHu7ix0snN0B15Zr4Xn7Tb\"}",
            "密码 password：é",
        ] {
            assert_eq!(masked(text), text);
        }
    }
}
