//! What one call does: its tool's kind, which lines of which files it shows, and whether its output is that alone.

use super::shell::{Effect, FileLines, Script};
use super::tools::{self, ToolKind};
use super::{arguments, exec_script, paths};
use crate::value::{Text, Value};

#[derive(Debug, Clone, Default)]
pub struct Meaning {
    /// It can be more than the tool's own: a command that only prints one file is a read.
    pub kind: ToolKind,
    /// The file that it reads or changes. Of several, the first.
    pub file: Option<Text>,
    /// What it shows and does. For a file tool, as if a command had done the same.
    pub script: Script,
    /// If the call is a script that calls other tools, the arguments that it gives them.
    pub inner_arguments: Option<Value>,
    pub is_shell: bool,
    /// An MCP server ran it, and the caller has not said what it does. Its files may be anybody's.
    pub is_from_server: bool,
}

impl Meaning {
    pub fn from_table(name: &str, arguments: &Value) -> Self {
        if let Some((kind, inner)) = exec_script::plain_call(name, arguments) {
            let meaning = Self::of_kind(kind, &inner);
            return Self { inner_arguments: Some(inner), ..meaning };
        }
        let mut meaning = Self::of_kind(tools::kind_in_table(name, arguments), arguments);
        if meaning.kind == ToolKind::Other {
            meaning.script.effect = tools::effect_by_name(name);
        }
        Self { is_from_server: tools::is_from_server(name), ..meaning }
    }

    pub fn of_kind(kind: ToolKind, arguments: &Value) -> Self {
        let file = || arguments::files_in(arguments).first().map(|path| paths::resolve("", path));
        let (file, script) = match kind {
            ToolKind::Shell => return Self::of_script(Script::of(arguments)),
            ToolKind::Read | ToolKind::Rules => {
                let file = file();
                let shown =
                    file.iter().map(|path| FileLines { path: path.clone(), lines: arguments::lines_in(arguments) });
                let script = Script { effect: Effect::Prints, shown: shown.collect(), ..Script::default() };
                (file, script)
            }
            ToolKind::Search => (None, Script { effect: Effect::Looks, ..Script::default() }),
            ToolKind::Write | ToolKind::Edit => (file(), Script::default()),
            ToolKind::Other => (None, Script { effect: Effect::Acts, ..Script::default() }),
            _ => (None, Script::default()),
        };
        Self { kind, file: file.as_deref().map(Text::from), script, ..Self::default() }
    }

    /// Codex has no tool for reading, and uses `cat` or `sed` instead.
    fn of_script(script: Script) -> Self {
        let (kind, file) = match &script.shown[..] {
            [only] if script.effect == Effect::Prints => (ToolKind::Read, Some(only.path.as_str().into())),
            _ => (ToolKind::Shell, None),
        };
        Self { kind, file, script, is_shell: true, ..Self::default() }
    }

    /// Whether it changes nothing, and its output is what it found.
    pub fn only_looks(&self) -> bool {
        self.script.effect <= Effect::Looks
    }
}
