//! How large the digest may be, and when its old chapters shrink.

use super::layout::{Layout, Place};
use super::policy::Policy;
use super::situation::Situation;
use crate::digest::{Allowance, Digest, MOST_NOTE_TOKENS};
use crate::tokens::BYTES_PER_TOKEN;

#[derive(Clone, Copy)]
pub struct DigestBudget {
    /// The bound on the whole digest. It is set by the limits and not by price, since the user's words count in it.
    pub most_tokens: usize,
    governing_tokens: usize,
    policy: &'static Policy,
}

impl DigestBudget {
    pub fn new(&Situation { room, settings, policy, .. }: &Situation) -> Self {
        let limit = room.hard.tokens.min(room.hard.bytes / BYTES_PER_TOKEN).min(settings.profile.context_window);
        let of_limit = |share: f64| (limit as f64 * share) as usize;
        // The recent work comes before the conversation, so the digest gets what a forced batch leaves beside that.
        let beside_recent_work =
            of_limit(policy.soft_limit_share * policy.forced_target_share).saturating_sub(settings.ask_work_tokens);
        let (least, most) = policy.digest_limit_shares;
        let most_tokens = beside_recent_work.clamp(of_limit(least), of_limit(most));
        Self {
            most_tokens,
            governing_tokens: of_limit(policy.governing_share).min(policy.most_governing_tokens),
            policy,
        }
    }

    /// The most that one note may take.
    pub fn note_tokens(self) -> usize {
        MOST_NOTE_TOKENS.min(self.most_tokens / 3)
    }

    /// The share of the model's old words that the digest has room for. The rest would only take older words' place.
    pub fn talk_share(self, layout: &Layout, recent_start: Place) -> f64 {
        let talk = layout.entries[..recent_start].iter().filter(|entry| entry.is_talk);
        let tokens: usize = talk.map(|entry| entry.line_tokens).sum();
        let room = self.policy.talk_tokens.saturating_sub(layout.digest.talk_tokens());
        if tokens <= room { 1.0 } else { room as f64 / tokens as f64 }
    }

    /// Whether the user's own words have begun to go, or soon will.
    pub fn is_losing_user_words(self, digest: &Digest) -> bool {
        digest.user_messages_left_out() > 0 || digest.lasting_tokens() > self.most_tokens / 3 * 2
    }

    /// Whether the old chapters have so much to give up that it is worth caching the rest of them anew.
    pub fn is_worth_shrinking(self, digest: &Digest, is_cold: bool) -> bool {
        let excess = digest.excess_tokens(&self.for_old_chapters(self.most_tokens));
        let by_size = digest.size().tokens as f64 * self.policy.shrink_share;
        // Even for free, it is not worth writing a large digest again for a few lines.
        let least = if is_cold { by_size as usize / 10 } else { self.policy.least_shrink_tokens.max(by_size as usize) };
        excess > least
    }

    /// What the old chapters may keep when they shrink into one of at most `total` tokens.
    pub fn for_old_chapters(self, total: usize) -> Allowance {
        let policy = self.policy;
        Allowance {
            routine: policy.old_routine_tokens,
            commands: policy.old_command_tokens,
            actions: policy.old_action_tokens,
            talk: policy.talk_tokens,
            governing: self.governing_tokens,
            notes: policy.note_tokens,
            one_note: self.note_tokens(),
            names: policy.old_name_tokens,
            abridges_pastes: policy.abridges_pastes,
            total,
        }
    }

    /// What a chapter on `folded_tokens` of history may hold.
    pub fn for_new_chapter(self, folded_tokens: usize, total: usize) -> Allowance {
        let names = (folded_tokens / self.policy.folded_tokens_per_name_token).min(self.policy.most_name_tokens);
        Allowance { names, ..self.for_old_chapters(total) }
    }
}
