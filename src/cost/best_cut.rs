//! Where to start editing, given that the provider must cache everything after an edit anew.

/// One stretch of a request, and what happens to it if the edits start at or before it.
pub struct Stretch {
    pub saved: f64,
    pub rewritten: f64,
    /// Whether the edits can start here.
    pub can_start: bool,
}

/// The index of the stretch from which the savings most outweigh the rewriting, if they outweigh it anywhere.
/// The later of two equal starts wins, since it changes less.
pub fn best_cut(stretches: impl DoubleEndedIterator<Item = Stretch> + ExactSizeIterator) -> Option<usize> {
    let mut margin = 0.0;
    let mut best_margin = 0.0;
    let mut best = None;
    for (index, stretch) in stretches.enumerate().rev() {
        margin += stretch.saved - stretch.rewritten;
        if stretch.can_start && margin > best_margin {
            best_margin = margin;
            best = Some(index);
        }
    }
    best
}
