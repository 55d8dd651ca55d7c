//! Links results to their calls, and to the later results that supersede them.

use rustc_hash::FxHashMap;
use xxhash_rust::xxh3::xxh3_64;

use super::open_calls::OpenCalls;
use super::{ItemIndex, PartKind, Transcript};
use crate::conventions::{ToolKind, arguments, results};

/// A shorter re-read may only say "unchanged".
const SHORTEST_REAL_READ_TOKENS: usize = 100;

#[derive(Default, Clone)]
pub(super) struct Pairing {
    open: OpenCalls,
    /// The newest result of each distinct call, by the call's hash.
    result_by_call: FxHashMap<u64, ItemIndex>,
    /// The newest result with each distinct content, whatever call gave it.
    result_by_content: FxHashMap<u64, ItemIndex>,
    /// The reads of each file since it was last written.
    reads_by_file: FxHashMap<u64, Vec<ItemIndex>>,
}

impl Pairing {
    pub fn start_run(&mut self) {
        self.open.start_run();
    }

    /// Links the transcript's newest item to those before it.
    pub fn link(&mut self, transcript: &mut Transcript, item: ItemIndex) {
        match transcript.part(item).kind {
            PartKind::Call => self.open.add(item),
            PartKind::Approval => match self.open.take(transcript, item, PartKind::Approval) {
                Some(question) => transcript.items[item].partner = Some(question),
                None => self.open.add(item),
            },
            PartKind::Result => {
                let Some(call) = self.open.take(transcript, item, PartKind::Call) else { return };
                transcript.items[item].partner = Some(call);
                transcript.items[call].partner.get_or_insert(item);
                if !transcript.part(item).tool.failed {
                    self.link_repeats(transcript, item);
                    self.link_overwritten_reads(transcript, item);
                }
            }
            _ => {}
        }
    }

    /// Links a result to an earlier one that it fetched again: by the same read, or with the same content.
    fn link_repeats(&mut self, transcript: &mut Transcript, item: ItemIndex) {
        let (result, call) = (transcript.part(item), transcript.call_of(item));
        let is_substantial = result.size.tokens >= SHORTEST_REAL_READ_TOKENS;
        let stands_in_for = |&earlier: &ItemIndex| {
            matches!(call.tool.meaning.kind, ToolKind::Read | ToolKind::Rules)
                && is_substantial
                && result.size.tokens >= transcript.part(earlier).size.tokens / 2
        };
        let same_read = self.result_by_call.insert(call.hash, item).filter(stands_in_for);
        let same_content = self.result_by_content.insert(result.hash_with_unread(), item).filter(|_| is_substantial);
        // That two different calls give the same content is news. So only the same call's result is redundant.
        let exact_repeat = same_content.filter(|&earlier| transcript.call_of(earlier).hash == call.hash);

        transcript.items[item].repeats = same_read.or(same_content);
        if let Some(earlier) = same_read.or(exact_repeat) {
            transcript.items[earlier].superseded_by.get_or_insert(item);
        }
    }

    /// A write that is known to have replaced a file supersedes every read of it so far.
    fn link_overwritten_reads(&mut self, transcript: &mut Transcript, item: ItemIndex) {
        let call = &transcript.call_of(item).tool;
        let Some(file) = call.meaning.file.as_ref().map(|path| xxh3_64(path.as_bytes())) else { return };
        let replaces_file =
            || !arguments::may_append(&call.arguments) && results::confirms_success(&transcript.part(item).text);
        if call.meaning.kind == ToolKind::Read {
            self.reads_by_file.entry(file).or_default().push(item);
        } else if call.meaning.kind == ToolKind::Write && replaces_file() {
            for read in self.reads_by_file.remove(&file).unwrap_or_default() {
                transcript.items[read].superseded_by.get_or_insert(item);
            }
        }
    }
}
