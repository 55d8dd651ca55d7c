//! Secrets that show by what stands before them: `PASSWORD=`, `"token": `, `--api-key `, `Bearer ` or `://user:`.

use std::ops::Range;

use memchr::memmem;

/// Every label holds one of these, so only the places where they stand are looked at.
const STEMS: [&str; 9] = ["pass", "pwd", "secret", "token", "key", "auth", "bearer", "credential", "cookie"];
/// What follows one of these is a secret even if it is a plain word.
const PASSWORD_ENDINGS: [&str; 4] = ["password", "passwd", "passphrase", "secret"];
const TOKEN_ENDINGS: [&str; 7] = ["token", "auth", "authorization", "bearer", "credential", "credentials", "cookie"];
/// Alone, "key" and "pass" are mostly a map's and a test's.
const KEY_KINDS: [&str; 9] =
    ["api", "access", "private", "secret", "signing", "encryption", "license", "master", "subscription"];
const SCHEMES: [&str; 3] = ["Bearer ", "Basic ", "token "];
/// Where a program takes a password by a flag of one letter: a word of its command, and the flag.
const SHORT_FLAGS: [(&str, &str); 5] =
    [("mysql", " -p"), ("sshpass", " -p"), (" login ", " -p"), ("redis-cli", " -a"), ("curl ", " -u")];
const PLACEHOLDERS: [&str; 9] =
    ["null", "none", "undefined", "true", "false", "string", "required", "optional", "await"];
const SHORTEST_BYTES: usize = 4;
/// These bound the work at each stem.
const LONGEST_LABEL_BYTES: usize = 80;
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

/// In no order.
pub fn labelled_secrets(text: &str) -> Vec<Range<usize>> {
    let (lower, mut secrets) = (text.to_ascii_lowercase(), Vec::new());
    let mut find_after = |needle: &str, secret_at: &dyn Fn(usize) -> Option<Range<usize>>| {
        let mut done = 0;
        for at in memmem::find_iter(lower.as_bytes(), needle) {
            if let Some(secret) = (at >= done).then(|| secret_at(at)).flatten() {
                done = secret.end;
                secrets.push(secret);
            }
        }
    };
    for stem in STEMS {
        find_after(stem, &|at| after_label(text, at));
    }
    find_after("://", &|at| in_url(text, at + "://".len()));
    for (program, flag) in SHORT_FLAGS {
        find_after(program, &|at| after_flag(text, at, flag));
    }
    secrets
}

fn label_of(name: &str, is_in_url: bool) -> Option<Label> {
    let letters: String = name.chars().filter(char::is_ascii_alphabetic).map(|c| c.to_ascii_lowercase()).collect();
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

/// The value after the name that has a stem at `at`, if that name is a secret's.
fn after_label(text: &str, at: usize) -> Option<Range<usize>> {
    let is_in_name = |byte: &&u8| byte.is_ascii_alphanumeric() || b"_-".contains(byte);
    let start = at - text.as_bytes()[..at].iter().rev().take(LONGEST_LABEL_BYTES).take_while(is_in_name).count();
    let end = at + text.as_bytes()[at..].iter().take(LONGEST_LABEL_BYTES).take_while(is_in_name).count();
    let (name, after_name) = (&text[start..end], text[end..].trim_start_matches(['"', '\'', '\\', '*', '`']));
    let spaced = after_name.trim_start_matches([' ', '\t']);
    let is_element = text[..start].ends_with('<');
    let after_sign = ["=>", ":=", "=", ":"].iter().find_map(|sign| spaced.strip_prefix(sign));
    let rest = after_sign.or(spaced.strip_prefix("is ")).or(spaced.strip_prefix('>').filter(|_| is_element));
    if rest.is_none() && spaced.len() == after_name.len() {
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
    let authority = text[start..].split(|c: char| c.is_whitespace() || matches!(c, '/' | '"' | '\'')).next()?;
    let (user, password) = authority.rsplit_once('@')?.0.split_once(':')?;
    let start = start + user.len() + 1;
    (!password.is_empty() && !password.starts_with(['$', '{', '[', '<'])).then(|| start..start + password.len())
}

fn after_flag(text: &str, program: usize, flag: &str) -> Option<Range<usize>> {
    let command = text.as_bytes()[program..].iter().take(LONGEST_BYTES).take_while(|byte| !b"\n;|".contains(byte));
    let at =
        program + memmem::find(&text.as_bytes()[program..program + command.count()], flag.as_bytes())? + flag.len();
    let (value, _) = value_at(text, at + usize::from(text[at..].starts_with(' ')), false)?;
    // This flag gives the user's name too.
    let name_bytes = if flag == " -u" { text[value.clone()].find(':')? + 1 } else { 0 };
    let password = value.start + name_bytes..value.end;
    (!text[password.clone()].starts_with(['$', '['])).then_some(password)
}
