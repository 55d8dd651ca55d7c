//! In a debug build, checks on every request that pruning has broken no rule of the provider's.

use std::rc::Rc;

use super::{Output, PruneOptions, Values};
use crate::formats::{Format, Violation, validate};
use crate::models::{Family, Resolved};
use crate::transcript::{Clock, Transcript};
use crate::value::Value;

pub fn assert_no_new_violation(
    outputs: &[Output],
    history: &Values,
    transcript: &Transcript,
    format: Format,
    options: &PruneOptions,
    model: &Resolved,
) {
    let is_untouched = outputs.iter().enumerate().all(|(index, output)| *output == Output::Original(index));
    // A caller who has neighbours left apart joins them afterwards.
    if is_untouched || (format.joins_neighbours() && options.alternate_roles == Some(false)) {
        return;
    }
    let family = model.profile.family;
    let family = Family { alternates_roles: options.alternate_roles.unwrap_or(family.alternates_roles), ..family };
    let sent: Vec<Value> = outputs.iter().map(|output| output.to_message(history).into_owned()).collect();
    let read: Vec<_> = sent.iter().filter_map(|message| format.read(message, 0).ok().map(Rc::new)).collect();
    assert_eq!(read.len(), sent.len(), "pruning left a message malformed");

    let after = validate(format, &sent, &Transcript::new(&read, &Clock::default()), family, None);
    if after.is_empty() {
        return;
    }
    let values: Vec<Value> = (0..transcript.messages.len()).map(|index| history[index].clone()).collect();
    let before = validate(format, &values, transcript, family, None);
    for Violation { rule, message, .. } in &after {
        let count = |violations: &[Violation]| violations.iter().filter(|it| it.rule == *rule).count();
        assert!(count(&after) <= count(&before), "pruning broke the rule {rule}: {message}");
    }
}
