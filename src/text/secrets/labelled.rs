//! Secrets that show by what stands before them: `PASSWORD=`, `"token": `, `--api-key `, `Bearer ` or `://user:`.

use std::ops::Range;

use crate::text::cut_before;
use crate::value::scan::{self, Window};

/// What follows one of these is a secret even if it is a plain word.
const PASSWORD_ENDINGS: [&str; 4] = ["password", "passwd", "passphrase", "secret"];
const TOKEN_ENDINGS: [&str; 7] = ["token", "auth", "authorization", "bearer", "credential", "credentials", "cookie"];
/// Alone, "key" and "pass" are mostly a map's and a test's.
const KEY_KINDS: [&str; 9] =
    ["api", "access", "private", "secret", "signing", "encryption", "license", "master", "subscription"];
const SCHEMES: [&str; 3] = ["Bearer ", "Basic ", "token "];
/// Where a program takes a password by a flag of one letter: a word of its command, and the flag.
const SHORT_FLAGS: [(&str, &str); 5] =
    [("mysql", " -p"), ("sshpass", " -p"), (" login", " -p"), ("redis-cli", " -a"), ("curl", " -u")];
const PLACEHOLDERS: [&str; 9] =
    ["null", "none", "undefined", "true", "false", "string", "required", "optional", "await"];
const SHORTEST_BYTES: usize = 4;
/// These bound the work at each clue.
const LONGEST_LABEL_BYTES: usize = 80;
const LONGEST_COMMAND_BYTES: usize = 400;
const LONGEST_BYTES: usize = 4000;

#[derive(Clone, Copy, PartialEq, Eq)]
enum Label {
    Password,
    /// It also labels things that are no secret, as in "invalid token: expired".
    Token,
}

/// Whether a field of this name holds a secret.
pub fn is_secret_label(name: &str) -> bool {
    label_of(name, false).is_some()
}

/// Whether a call that says this may be asking for a secret.
pub fn mentions_secret(text: &str) -> bool {
    let mut words = text.split(|c: char| !c.is_ascii_alphanumeric() && c != '_');
    words.any(|word| word != "pwd" && is_secret_label(word)) || text.contains("openssl rand")
}

/// In the order of the text.
pub fn labelled_secrets(text: &str) -> Vec<Range<usize>> {
    let (bytes, mut secrets, mut done) = (text.as_bytes(), Vec::new(), 0);
    // The windows overlap, so that each run of three bytes stands whole in one.
    for start in (0..bytes.len()).step_by(scan::WIDTH - 2) {
        let mut clues = clues_in(Window::at(bytes, start));
        while clues != 0 {
            let at = start + clues.trailing_zeros() as usize;
            clues &= clues - 1;
            let secret = match bytes[at] {
                _ if at < done => None,
                b':' => in_url(text, at + "://".len()),
                b' ' => after_flag(text, at),
                _ => after_label(text, at),
            };
            if let Some(secret) = secret {
                done = secret.end;
                secrets.push(secret);
            }
        }
    }
    secrets
}

/// Where three bytes start that every label, URL or short flag has in it. This runs over all the text that is folded.
#[inline(always)]
fn clues_in(window: Window) -> u16 {
    let letters = window.lowercased();
    let [a, c, d, e, h, i, k, n, p, r, s, t, u, w, y] = b"acdehiknprstuwy".map(|letter| letters.equal_to(letter));
    let run = |first: u16, second: u16, third: u16| first & second >> 1 & third >> 2;
    let (key_or_token, secret_or_credential) = (run(k, e, y | n), run(c, r, e));
    let (pass, pwd, auth, bearer, cookie) = (run(a, s, s), run(p, w, d), run(u, t, h), run(r, e, r), run(k, i, e));
    let url = run(window.equal_to(b':'), window.equal_to(b'/'), window.equal_to(b'/'));
    let flag = run(window.equal_to(b' '), window.equal_to(b'-'), a | p | u);
    key_or_token | secret_or_credential | pass | pwd | auth | bearer | cookie | url | flag
}

fn label_of(name: &str, is_in_url: bool) -> Option<Label> {
    let mut letters = name.to_ascii_lowercase();
    letters.retain(|c| c.is_ascii_alphabetic());
    let is_variable = name.contains('_') && !name.contains(|c: char| c.is_ascii_lowercase());
    let ends_with = |endings: &[&str]| endings.iter().any(|ending| letters.ends_with(ending));
    let is_key = letters.rsplit_once("key").is_some_and(|(kind, rest)| {
        let is_qualified = KEY_KINDS.iter().any(|known| kind.ends_with(known));
        (is_qualified || is_variable || is_in_url) && matches!(rest, "" | "id" | "base")
    });
    let is_short_form = name.contains(['_', '-', '.']) && ends_with(&["pass", "pwd"]);
    if ends_with(&PASSWORD_ENDINGS) || is_short_form {
        Some(Label::Password)
    } else {
        (is_key || ends_with(&TOKEN_ENDINGS) || letters == "pass" || letters == "pwd").then_some(Label::Token)
    }
}

/// The value after the name that stands at `at`, if that name is a secret's.
fn after_label(text: &str, at: usize) -> Option<Range<usize>> {
    let is_in_name = |byte: &&u8| byte.is_ascii_alphanumeric() || b"_-".contains(byte);
    let start = at - text.as_bytes()[..at].iter().rev().take(LONGEST_LABEL_BYTES).take_while(is_in_name).count();
    let end = at + text.as_bytes()[at..].iter().take(LONGEST_LABEL_BYTES).take_while(is_in_name).count();
    let (name, after_name) = (&text[start..end], text[end..].trim_start_matches(['"', '\'', '\\', '*', '`']));
    let spaced = after_name.trim_start_matches([' ', '\t']);
    let is_element = text[..start].ends_with('<');
    let after_sign = ["=>", ":=", "=", ":"].iter().find_map(|sign| spaced.strip_prefix(sign));
    let rest = after_sign.or(spaced.strip_prefix("is ")).or(spaced.strip_prefix('>').filter(|_| is_element));
    // With only a space between them, a value is a flag's or has a digit in it.
    let has_digit_soon =
        || spaced.bytes().take(LONGEST_LABEL_BYTES).take_while(u8::is_ascii_graphic).any(|it| it.is_ascii_digit());
    if rest.is_none() && (spaced.len() == after_name.len() || !(name.starts_with("--") || has_digit_soon())) {
        return None;
    }
    let is_in_url = text[..start].ends_with(['?', '&']);
    let label = label_of(name, is_in_url)?;
    // "PASS: TestLogin2" reports a test.
    if name == "PASS" && !after_name.starts_with('=') {
        return None;
    }

    let rest = rest.unwrap_or(spaced).trim_start_matches([' ', '\t', '*']);
    let after_scheme = SCHEMES.iter().find_map(|scheme| rest.trim_start_matches(['"', '\'']).strip_prefix(scheme));
    let (value, is_quoted) = value_at(text, text.len() - after_scheme.unwrap_or(rest).len(), is_in_url)?;
    let is_set_tightly = after_name.starts_with('=') && !after_name[1..].starts_with(' ');
    let is_surely_value = match after_sign {
        Some(_) => is_quoted || is_set_tightly || after_scheme.is_some() || label == Label::Password,
        None => name.starts_with("--") || is_element,
    };
    let has_digit = text[value.clone()].contains(|c: char| c.is_ascii_digit());
    // In prose a short word with a digit is more often a version or a count.
    let looks_made_up = has_digit && (value.len() >= 8 || after_sign.is_some()) && !text[value.clone()].contains(':');
    (is_surely_value || looks_made_up).then_some(value)
}

/// The word or the quoted text at `start`, and whether it is quoted. `None` if it is code or stands for a value.
fn value_at(text: &str, start: usize, is_in_url: bool) -> Option<(Range<usize>, bool)> {
    let rest = text[start..].trim_start_matches('\\');
    let quote = rest.chars().next().filter(|c| matches!(c, '"' | '\'' | '`'));
    let rest = &rest[usize::from(quote.is_some())..];
    let ends = |c: char| match quote {
        Some(quote) => c == quote || c == '\n',
        None => c.is_whitespace() || matches!(c, '"' | '\'' | '`' | '<' | '\\') || (is_in_url && c == '&'),
    };
    let length = rest.char_indices().find(|&(at, c)| ends(c) || at > LONGEST_BYTES).map_or(rest.len(), |(at, _)| at);
    let value = rest[..length].trim_end_matches(['\\', ',', ';']);

    let is_member = value.contains(".env") || value.starts_with("self.") || value.starts_with("this.");
    let is_code = quote.is_none() && (is_member || value.contains('(') || value.starts_with(['-', '=', ':', '/', '~']));
    let is_placeholder = value.starts_with(['$', '{', '[', '<', '%'])
        || !value.contains(|c: char| c.is_ascii_alphanumeric())
        || PLACEHOLDERS.iter().any(|word| value.trim_end_matches([')', '}', '.']).eq_ignore_ascii_case(word));
    let start = text.len() - rest.len();
    (value.len() >= SHORTEST_BYTES && !is_code && !is_placeholder)
        .then(|| (start..start + value.len(), quote.is_some()))
}

/// The password in `user:password@host`.
fn in_url(text: &str, start: usize) -> Option<Range<usize>> {
    let authority = text[start..cut_before(text, start + LONGEST_COMMAND_BYTES).max(start)]
        .split(|c: char| c.is_whitespace() || matches!(c, '/' | '"' | '\''))
        .next()?;
    let (user, password) = authority.rsplit_once('@')?.0.split_once(':')?;
    let start = start + user.len() + 1;
    (!password.is_empty() && !password.starts_with(['$', '{', '[', '<'])).then(|| start..start + password.len())
}

fn after_flag(text: &str, start: usize) -> Option<Range<usize>> {
    let (at, before) =
        (start + " -p".len(), &text[cut_before(text, start.saturating_sub(LONGEST_COMMAND_BYTES))..start]);
    let (flag, command) = (&text[start..at], before.rsplit(['\n', ';', '|', '&']).next()?);
    SHORT_FLAGS.iter().find(|(program, its_flag)| *its_flag == flag && command.contains(program))?;
    let (value, _) = value_at(text, at + usize::from(text[at..].starts_with(' ')), false)?;
    // This flag gives the user's name too.
    let name_bytes = if flag == " -u" { text[value.clone()].find(':')? + 1 } else { 0 };
    let password = value.start + name_bytes..value.end;
    (!text[password.clone()].starts_with(['$', '['])).then_some(password)
}
