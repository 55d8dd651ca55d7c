//! An item that is still sent. The facts about it that every boundary needs are worked out once, here.

use std::rc::Rc;

use super::Settings;
use super::past::Past;
use crate::conventions::{Keep, ToolKind};
use crate::cost::SMALLEST_EVICTION_TOKENS;
use crate::digest::{DigestRole, stub_estimate};
use crate::transcript::{FRAME, Item, ItemIndex, Part, PartKind, Role, Size, StepIndex};
use crate::value::Text;

/// An image smaller than this takes hardly more room than its stub.
const SMALLEST_IMAGE_BYTES: usize = 2000;

/// New text for a part, which replaces all its text and its first `media_gone` attachments.
#[derive(Debug)]
pub struct Rewrite {
    pub text: String,
    pub media_gone: usize,
    pub size: Size,
}

impl Rewrite {
    pub fn new(part: &Part, text: String, media_gone: usize) -> Self {
        let media_after = |skipped| part.media.iter().skip(skipped).map(|(media, _)| media.size()).sum::<Size>();
        // Blocks that we do not understand stay beside the new text.
        let unknown = part.size - part.text_size - media_after(0) - FRAME;
        let size = FRAME + Size::of_text(&text) + media_after(media_gone) + unknown;
        Self { text, media_gone, size }
    }
}

#[derive(Debug, Clone)]
pub struct Entry {
    pub item: ItemIndex,
    pub step: StepIndex,
    pub role: Role,
    /// Its size as it is sent now, with its hidden tokens.
    pub size: Size,
    /// What the provider counts of it beyond what we can, in our tokens: see `weigh`.
    pub hidden_tokens: usize,
    /// The stub or the clipped text that is sent in its place.
    pub rewrite: Option<Rc<Rewrite>>,
    /// On a result that succeeded, what its call did.
    pub accomplished: ToolKind,
    /// The file that the call read or changed.
    pub file: Option<Text>,
    /// About what its stub would take.
    pub stub_tokens: usize,
    /// About what the digest would spend on it.
    pub line_tokens: usize,
    /// It is a result that holds rules, a plan, a report or the user's answer. A fold keeps those, and a stub would not.
    pub is_more_than_work: bool,
    /// Its line shares the digest's room for the model's own words.
    pub is_talk: bool,
    /// Text of ours can stand in its place.
    pub is_rewritable: bool,
    /// The caller protects it, or we do not understand it. Only a limit makes it go.
    pub is_protected: bool,
    /// The caller wants it gone with the next batch.
    pub is_brief: bool,
    /// It is of a message with a provider's compaction block.
    pub is_compaction: bool,
    /// What sending it has cost since it could have gone, in millionths of a dollar.
    pub rent: f64,
    /// It was set aside once, and the model fetched it again.
    pub was_recalled: bool,
    /// A chapter already records it, so folding it adds no line.
    pub is_recorded: bool,
}

impl Entry {
    /// The entry of an item that is sent as it is.
    pub fn whole(past: Past, item: ItemIndex, settings: &Settings) -> Self {
        let Item { step, role, .. } = past.item(item);
        let (part, call) = (past.part(item), &past.call_of(item).tool);
        let (digest_role, line_tokens) = past.digest_role(item);
        let is_always_sent = matches!(role, Role::System | Role::Summary);
        let (is_result, keep) = (part.kind == PartKind::Result, settings.keep_of(past, item));
        // Only what a tool or a host produced can give way to a stub. Nobody's own words do.
        let is_output = match role {
            Role::Model | Role::System | Role::Summary | Role::Unknown => false,
            Role::Notice => true,
            Role::User | Role::Tool => is_result || part.kind == PartKind::Attachment,
        };
        Self {
            item,
            step,
            role,
            size: part.size,
            hidden_tokens: 0,
            rewrite: None,
            accomplished: if is_result && !part.tool.failed && !matches!(digest_role, DigestRole::Refusal(_)) {
                call.meaning.kind
            } else {
                ToolKind::Other
            },
            file: call.meaning.file.clone(),
            stub_tokens: stub_estimate(part.text_size.tokens) + part.tokens_beside_stub(),
            line_tokens: if is_always_sent { 0 } else { line_tokens },
            is_more_than_work: digest_role.is_more_than_work(),
            is_talk: digest_role.is_talk(),
            is_rewritable: is_output && part.is_rewritable(),
            is_protected: part.holds_unknown || past.message_of(item).is_pinned || keep == Some(Keep::Always),
            is_brief: keep == Some(Keep::Briefly),
            is_compaction: past.message_of(item).links.compaction.is_some(),
            rent: 0.0,
            was_recalled: false,
            is_recorded: false,
        }
    }

    /// The same entry, once a chapter records it.
    pub fn recorded(self) -> Self {
        Self { is_recorded: true, line_tokens: 0, ..self }
    }

    /// Its size as reports give it.
    pub fn counted_size(&self) -> Size {
        Size { tokens: self.size.tokens - self.hidden_tokens, ..self.size }
    }

    pub fn media_gone(&self) -> usize {
        self.rewrite.as_ref().map_or(0, |rewrite| rewrite.media_gone)
    }

    /// Whether it is evicted for the sake of price, once it is old.
    pub fn is_evicted_when_old(&self) -> bool {
        self.is_worth_evicting() && !self.is_more_than_work
    }

    /// Whether the next batch evicts it for the caller's sake. A text that is shorter than its stub stays.
    pub fn goes_with_next_batch(&self) -> bool {
        let has_more_than_stub = self.size.images > 0 || self.size.tokens > self.stub_tokens;
        self.is_brief && !self.is_protected && self.is_rewritable && has_more_than_stub
    }

    /// Whether a stub would be much smaller than what is sent now.
    pub fn is_worth_evicting(&self) -> bool {
        let is_large = self.size.tokens >= self.stub_tokens + SMALLEST_EVICTION_TOKENS;
        self.is_rewritable && (is_large || (self.size.images > 0 && self.size.bytes > SMALLEST_IMAGE_BYTES))
    }
}
