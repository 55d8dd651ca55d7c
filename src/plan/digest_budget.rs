//! How large the digest may be, and when its old chapters shrink.

use super::policy::Policy;
use super::situation::Situation;
use crate::digest::{Allowance, Digest};

/// On the high side, so that a digest within its tokens is within its bytes too.
const BYTES_PER_TOKEN: usize = 6;

#[derive(Clone, Copy)]
pub struct DigestBudget {
    /// The bound on the whole digest.
    pub most_tokens: usize,
    /// What old chapters shrink to, beside the user's words.
    detail_tokens: usize,
    policy: &'static Policy,
}

impl DigestBudget {
    pub fn new(&Situation { capacity, settings, policy, .. }: &Situation) -> Self {
        let limit = capacity.limit.tokens.min(capacity.limit.bytes / BYTES_PER_TOKEN);
        let by_window = settings.profile.context_window as f64 * policy.digest_window_share;
        let most_tokens = by_window.min(limit as f64 * policy.digest_limit_share) as usize;
        Self { most_tokens, detail_tokens: policy.old_detail_tokens.min(most_tokens / 4), policy }
    }

    /// Whether the next fold also shrinks the old chapters. That is known a batch ahead, so the anchor can allow for it.
    pub fn is_due_to_shrink(self, digest: &Digest, is_cold: bool) -> bool {
        let growth = if is_cold { self.policy.detail_growth_when_cold } else { self.policy.detail_growth };
        digest.detail_tokens() as f64 > self.detail_tokens as f64 * growth
            || digest.size().tokens > self.most_tokens / 2
    }

    /// What the old chapters may keep when they shrink into one of at most `total` tokens.
    pub fn for_old_chapters(self, total: usize) -> Allowance {
        let percent = |share: usize| self.detail_tokens * share / 100;
        Allowance { calls: percent(15), answers: percent(15), names: percent(70), total }
    }

    /// What a chapter on `folded_tokens` of history may hold.
    pub fn for_new_chapter(self, folded_tokens: usize, total: usize) -> Allowance {
        let names = (folded_tokens / self.policy.folded_tokens_per_name_token).min(self.policy.most_name_tokens);
        Allowance { calls: usize::MAX, answers: usize::MAX, names, total }
    }
}
