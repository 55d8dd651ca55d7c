//! Where to start editing, given that the provider must cache everything after an edit anew.

/// One stretch of a request, and what happens to it if the edits start at or before it.
pub struct Stretch {
    /// Both figures are in one unit, which may be tokens or money.
    pub benefit: f64,
    pub cost: f64,
    /// Whether the edits can start here.
    pub can_start: bool,
}

/// The index of the stretch from which the benefit most outweighs the cost, if it outweighs it anywhere.
/// The later of two equal starts wins, since it changes less.
pub fn best_cut(stretches: impl DoubleEndedIterator<Item = Stretch> + ExactSizeIterator) -> Option<usize> {
    let mut gain = 0.0;
    let mut best_gain = 0.0;
    let mut best = None;
    for (index, stretch) in stretches.enumerate().rev() {
        gain += stretch.benefit - stretch.cost;
        if stretch.can_start && gain > best_gain {
            best_gain = gain;
            best = Some(index);
        }
    }
    best
}
