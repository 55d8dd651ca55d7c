//! Splits a shell command into its programs and their words, with the parser of `deno task`.

use deno_task_shell::parser::{
    self, CommandInner, IoFile, PipelineInner, Redirect, RedirectFd, RedirectOp, Sequence, SequentialList, WordPart,
};

/// A longer command is a script that holds its own data.
const LONGEST_BYTES: usize = 8000;
/// The parser goes one call deeper for each of these, and the stack of a wasm is small.
const NESTING_BYTES: &[u8] = b"({`|&";
const MOST_NESTING: usize = 100;

/// One program in a pipeline.
#[derive(Debug, Default)]
pub struct Stage {
    /// The program and its arguments, without their quotes.
    pub words: Vec<String>,
    /// Its output goes to a file, or it runs other programs to get its words.
    pub does_more: bool,
}

/// The pipelines in the order in which they stand. `None` for what the parser lacks, such as loops and here-documents.
pub fn pipelines(command: &str) -> Option<Vec<Vec<Stage>>> {
    let nesting = command.bytes().filter(|byte| NESTING_BYTES.contains(byte)).count();
    // The parser would spell out a range such as `{1..1000000}`.
    let may_hold_range =
        command.split('{').skip(1).any(|rest| rest.split('}').next().is_some_and(|it| it.contains("..")));
    if command.len() > LONGEST_BYTES || nesting > MOST_NESTING || may_hold_range {
        return None;
    }
    let mut pipelines = Vec::new();
    add_list(&parser::parse(command).ok()?, &mut pipelines);
    Some(pipelines)
}

fn add_list(list: &SequentialList, pipelines: &mut Vec<Vec<Stage>>) {
    for item in &list.items {
        add_sequence(&item.sequence, pipelines);
    }
}

fn add_sequence(sequence: &Sequence, pipelines: &mut Vec<Vec<Stage>>) {
    match sequence {
        Sequence::ShellVar(_) => {}
        Sequence::BooleanList(list) => {
            add_sequence(&list.current, pipelines);
            add_sequence(&list.next, pipelines);
        }
        Sequence::Pipeline(pipeline) => {
            let (mut stages, mut rest) = (Vec::new(), &pipeline.inner);
            while let PipelineInner::PipeSequence(pipe) = rest {
                stages.push(stage_of(&pipe.current, pipelines));
                rest = &pipe.next;
            }
            if let PipelineInner::Command(last) = rest {
                stages.push(stage_of(last, pipelines));
            }
            pipelines.push(stages);
        }
    }
}

/// What a subshell or a substitution runs is added to `pipelines`.
fn stage_of(command: &parser::Command, pipelines: &mut Vec<Vec<Stage>>) -> Stage {
    let mut stage = Stage { words: Vec::new(), does_more: command.redirect.as_ref().is_some_and(takes_output) };
    match &command.inner {
        CommandInner::Subshell(list) => {
            add_list(list, pipelines);
            stage.does_more = true;
        }
        CommandInner::Simple(simple) => {
            for argument in &simple.args {
                let mut word = String::new();
                spell(argument.parts(), &mut word, &mut |list| {
                    add_list(list, pipelines);
                    stage.does_more = true;
                });
                stage.words.push(word);
            }
        }
    }
    stage
}

fn takes_output(redirect: &Redirect) -> bool {
    let is_of_errors = redirect.maybe_fd == Some(RedirectFd::Fd(2));
    matches!((&redirect.op, &redirect.io_file), (RedirectOp::Output(_), IoFile::Word(_))) && !is_of_errors
}

fn spell(parts: &[WordPart], word: &mut String, see_substitution: &mut dyn FnMut(&SequentialList)) {
    for part in parts {
        match part {
            WordPart::Text(text) => word.push_str(text),
            WordPart::Quoted(inner) => spell(inner, word, see_substitution),
            WordPart::Variable(name) => word.extend(["$", name]),
            WordPart::Tilde => word.push('~'),
            WordPart::Brace(_) => word.push('*'),
            WordPart::Command(list) => see_substitution(list),
        }
    }
}
