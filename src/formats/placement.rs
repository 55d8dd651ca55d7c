//! The rules of `validate` on what must stand together or in place.

use crate::formats::markers::{is_cleared_after_turn, markers_in};
use crate::formats::validate::Check;
use crate::transcript::{Compaction, Delivery, Links, Message, PartKind, Role, Sources};
use crate::value::Value;

impl Check<'_> {
    pub fn programs_are_present(&mut self) {
        let transcript = self.transcript;
        let mut calls = rustc_hash::FxHashSet::default();
        let mut orphans = Vec::new();
        for message in &transcript.messages {
            let own = message.parts.iter().filter(|part| part.kind == PartKind::Call);
            calls.extend(own.map(|call| Links::program(&call.tool.id)));
            orphans.push(message.links.programs.iter().any(|program| !calls.contains(program)));
        }
        self.rule("call-without-program", "has a call by a program that is not in the request", |message| {
            orphans[message.index.0]
        });
    }

    pub fn updates_are_apart(&mut self) {
        let messages = &self.transcript.messages;
        self.rule("consecutive-updates", "updates the model's settings, as the message before it does", |message| {
            let follows_update = message.previous.and_then(|it| it.links.update).is_some_and(|it| it.is_alone);
            follows_update && messages[message.index].links.update.is_some()
        });
    }

    pub fn results_first(&mut self) {
        self.rule("text-before-result", "must put its tool results first", |message| {
            let mut after_results = message.parts.iter().skip_while(|part| part.kind == PartKind::Result);
            message.role == Role::User && after_results.any(|part| part.kind == PartKind::Result)
        });
    }

    pub fn long_breakpoints_first(&mut self) {
        let is_long = |marker: &Value| marker.str("ttl") == "1h";
        let has_short = |message: &Value| markers_in(message).into_iter().any(|marker| !is_long(marker));
        let Some(first_short) = self.values.iter().position(has_short) else { return };
        self.rule("breakpoint-order", "has a 1h breakpoint after a 5m one", |message| {
            message.index.0 > first_short && markers_in(message.value).into_iter().any(is_long)
        });
    }

    pub fn compaction_is_first(&mut self) {
        let messages = &self.transcript.messages;
        let first = messages.position(|message| message.role != Role::System);
        self.rule("compaction-misplaced", "has a signed compaction block, which must come first", |message| {
            messages[message.index].links.compaction == Some(Compaction::Signed) && Some(message.index) != first
        });
    }

    pub fn citations_have_sources(&mut self) {
        let mut held = Sources::default();
        let mut dangling = Vec::new();
        for Message { links, .. } in self.transcript.messages.iter().map(|message| &**message) {
            held.add(links.sources);
            dangling.push(links.citations.iter().any(|citations| !held.covers(citations.needs)));
        }
        self.rule("citation-without-source", "cites a source that is not in the request", |message| {
            dangling[message.index.0]
        });
    }

    /// Claude takes later system text only between a user turn and its own. Several such messages in a row are one.
    pub fn system_precedes_model(&mut self) {
        let first = self.transcript.messages.position(|message| message.role != Role::System);
        self.rule("system-misplaced", "is system text, and must stand between a user turn and a reply", |message| {
            // A reply that ends with a result of Claude's own tools counts as a user turn.
            let is_answer = |it: &Message| {
                it.role == Role::Model && it.parts.last().is_some_and(|last| last.kind != PartKind::Result)
            };
            let is_out_of_place = message.previous.is_some_and(is_answer)
                || message.next.is_some_and(|next| matches!(next.role, Role::User | Role::Tool));
            // One that only sets the effort has no content, and may stand anywhere.
            let has_content = message.parts.iter().any(|part| !part.text.is_empty());
            let is_later = first.is_some_and(|first| message.index > first);
            message.role == Role::System && is_later && has_content && is_out_of_place
        });
        self.rule("misplaced-breakpoint", "has a cache marker, but is cleared after its turn", |message| {
            is_cleared_after_turn(message.value) && !markers_in(message.value).is_empty()
        });
    }

    /// Every user turn but the first must directly follow an answer: not a result, and not another user turn.
    pub fn roles_alternate(&mut self) {
        let mut out_of_turn = Vec::new();
        let mut is_users_turn = true;
        for message in &self.transcript.messages {
            let is_work = message.parts.iter().any(|part| matches!(part.kind, PartKind::Call | PartKind::Result));
            let is_user = matches!(message.role, Role::User | Role::Notice | Role::Summary) && !is_work;
            out_of_turn.push(is_user && !is_users_turn);
            if message.delivery == Delivery::Sent && !matches!(message.role, Role::System | Role::Unknown) {
                is_users_turn = message.role == Role::Model && !is_work;
            }
        }
        self.rule("roles-not-alternating", "is a user turn, and so must follow an answer of the model's", |message| {
            out_of_turn[message.index.0]
        });
    }
}
