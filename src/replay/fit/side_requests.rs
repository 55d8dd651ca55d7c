//! Finds the small requests that a host logged between two of the conversation's, such as one for a title.

use crate::replay::recording::RecordedRequest;

/// A side request has less than this share of the size of the conversation's last request.
const SMALL_SHARE: f64 = 0.7;
/// With less than this share, another model's request is one even if the conversation does not go on.
const SMALL_SHARE_OF_OTHER_MODEL: f64 = 0.5;
/// A smaller fall than this is noise.
const LEAST_FALL_TOKENS: f64 = 2000.0;
/// How many side requests can follow one another.
const LONGEST_RUN: usize = 50;
/// No provider counts more than this many tokens for one of ours, over a whole step.
const MOST_SCALE: f64 = 2.0;

pub fn mark_side_requests(requests: &mut [RecordedRequest]) {
    let mut last_main: Option<usize> = None;
    for index in 0..requests.len() {
        if requests[index].summary.is_some() {
            last_main = None;
        }
        if requests[index].usage.is_none() {
            continue;
        }
        if last_main.is_some_and(|main| is_side(&requests[main], &requests[index..])) {
            requests[index].is_side = true;
        } else {
            last_main = Some(index);
        }
    }
}

/// Whether the first of `rest` is a side request.
fn is_side(main: &RecordedRequest, rest: &[RecordedRequest]) -> bool {
    let request = &rest[0];
    let (before, size) = (size_of(main), size_of(request));
    if size > before * SMALL_SHARE || before - size < LEAST_FALL_TOKENS {
        return false;
    }
    if request.model != main.model && size < before * SMALL_SHARE_OF_OTHER_MODEL && request.model.is_some() {
        let is_main_model = |later: &RecordedRequest| later.model == main.model;
        // A user who changed the model for good would go on with it.
        if rest.len() == 1 || rest.iter().take(LONGEST_RUN).any(is_main_model) {
            return true;
        }
    }
    // After a true fall the size grows back step by step. After a side request it jumps back.
    let mut previous = request;
    for later in rest[1..].iter().take(LONGEST_RUN).take_while(|later| later.summary.is_none()) {
        let Some(usage) = later.usage else { continue };
        if usage.context() > before * SMALL_SHARE {
            let output = previous.usage.map_or(0.0, |usage| usage.output);
            let explained = (later.counted - previous.counted) * MOST_SCALE + output;
            return usage.context() - size_of(previous) - explained > (before - size) / 4.0;
        }
        previous = later;
    }
    false
}

fn size_of(request: &RecordedRequest) -> f64 {
    request.usage.map_or(0.0, |usage| usage.context())
}
