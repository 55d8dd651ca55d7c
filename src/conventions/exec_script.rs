//! Today's Codex has one tool, `exec`, whose argument is JavaScript that calls the others:
//!
//! ```text
//! const r = await tools.exec_command({cmd: "npm test", workdir: "/repo"}); text(r.output);
//! ```
//!
//! Its commands and patches are picked out as the string literals that they nearly always are. Nothing is evaluated.

use super::ToolKind;
use crate::value::{Value, object};

const PATCH_OPENING: &str = "*** Begin Patch";
/// Stands for a call that we cannot follow. Like any unknown program, it may do and print anything.
const UNKNOWN_COMMAND: &str = "…";

/// The kind and the arguments of the one plain call that would do the same.
pub fn plain_call(name: &str, arguments: &Value) -> Option<(ToolKind, Value)> {
    let script = arguments.as_str().or(arguments.get("input").as_str()).filter(|_| name == "exec")?;
    let literals = literals_in(script);
    let code = || literals.iter().map(|literal| literal.code_before);
    let calls: Vec<&str> = code().flat_map(|code| code.split("tools.").skip(1)).collect();
    let given_as = |key: &'static str| literals.iter().filter(move |literal| literal.key == key).map(|it| &it.text);

    let patches: Vec<&str> = literals.iter().map(|it| &*it.text).filter(|it| it.starts_with(PATCH_OPENING)).collect();
    if !patches.is_empty() && calls.iter().all(|call| call.starts_with("apply_patch(")) {
        return Some((ToolKind::Edit, object! { "input": patches.join("\n").as_str() }));
    }
    let mut commands: Vec<&str> = given_as("cmd").map(String::as_str).collect();
    if commands.is_empty() {
        let polls = !calls.is_empty() && calls.iter().all(|call| call.starts_with("write_stdin("));
        let session = script.split_once("session_id").map(|(_, rest)| rest.trim_start_matches(['"', ':', ' ']));
        let session = session.and_then(|rest| rest.split([',', '}']).next()).filter(|_| polls)?;
        let typed = given_as("chars").next().map_or("", String::as_str);
        return Some((ToolKind::Shell, object! { "session_id": session, "chars": typed }));
    }
    let mut folders = given_as("workdir");
    let folder = folders.next().map_or("", String::as_str);
    if commands.len() != calls.len() || folders.any(|other| other != folder) {
        commands.push(UNKNOWN_COMMAND);
    }
    Some((ToolKind::Shell, object! { "cmd": commands.join("\n").as_str(), "workdir": folder }))
}

struct Literal<'a> {
    /// The code since the literal before.
    code_before: &'a str,
    /// The key that it is the value of, if any.
    key: String,
    text: String,
}

/// The last one is empty, and carries the code at the end.
fn literals_in(script: &str) -> Vec<Literal<'_>> {
    let (mut literals, mut rest) = (Vec::<Literal>::new(), script);
    while let Some(start) = rest.find(['"', '\'', '`']) {
        let code_before = &rest[..start];
        let key = match code_before.trim().strip_suffix(':') {
            Some("") => literals.last().map_or("", |quoted_key| &quoted_key.text),
            Some(code) => code.rsplit(|c: char| !c.is_alphanumeric() && c != '_').next().unwrap_or(""),
            None => "",
        };
        let (text, after) = read_literal(&rest[start..]);
        // What is added to a literal, or put into one, is not known.
        let is_partial = after.trim_start().starts_with('+') || (rest[start..].starts_with('`') && text.contains("${"));
        literals.push(Literal { code_before, key: if is_partial { String::new() } else { key.into() }, text });
        rest = after;
    }
    literals.push(Literal { code_before: rest, key: String::new(), text: String::new() });
    literals
}

/// The text of the literal that `code` opens with, and the code after it.
fn read_literal(code: &str) -> (String, &str) {
    let (mut text, mut characters) = (String::new(), code.chars());
    let quote = characters.next();
    while let Some(c) = characters.next().filter(|&c| Some(c) != quote) {
        text.extend(match c {
            '\\' => characters.next().map(|escaped| match escaped {
                'n' => '\n',
                't' => '\t',
                other => other,
            }),
            _ => Some(c),
        });
    }
    (text, characters.as_str())
}

#[cfg(test)]
mod tests {
    use super::*;

    fn plain(script: &str) -> String {
        plain_call("exec", &script.into())
            .map_or(String::new(), |(kind, given)| format!("{kind:?} {}", given.to_json()))
    }

    #[test]
    fn a_script_is_read_as_the_call_that_it_makes() {
        for (script, expected) in [
            (
                r#"text((await tools.exec_command({cmd:"grep \"tools.x\" a","workdir":"/w"})).output)"#,
                r#"Shell {"cmd":"grep \"tools.x\" a","workdir":"/w"}"#,
            ),
            (
                "await tools.exec_command({cmd: 'cat a'}); await tools.web__run({})",
                r#"Shell {"cmd":"cat a\n…","workdir":""}"#,
            ),
            (
                r#"const p = "*** Begin Patch\n*** Add File: a"; text(await tools.apply_patch(p))"#,
                r#"Edit {"input":"*** Begin Patch\n*** Add File: a"}"#,
            ),
            (r#"await tools.write_stdin({session_id: 41, chars: ""})"#, r#"Shell {"session_id":"41","chars":""}"#),
            ("await tools.exec_command({cmd: `cat ${name}`})", ""),
            ("print('unfinished", ""),
        ] {
            assert_eq!(plain(script), expected);
        }
    }
}
