//! Shortens the fresh results when they would be over a limit even alone.
//! Answers of the recall tool stay whole as far as they fit. The other texts are cut to one length, and then the oldest
//! images go.

use std::rc::Rc;

use super::draft::{Action, Draft};
use super::entry::Rewrite;
use super::layout::Place;
use super::priority::Priority;
use super::situation::Situation;
use crate::transcript::Size;

/// Texts that take no more of the room than this are left whole, and images go instead.
const WHOLE_TEXT_SHARE: f64 = 0.9;
/// The most of the room that whole answers of the recall tool may take. A page is at most two thirds of it.
const RECALL_SHARE: f64 = 0.8;
/// About what the stub in the place of an image takes.
const IMAGE_STUB: Size = Size { tokens: 32, bytes: 128, images: 0 };

/// `reserved` is left for the digest, as long as the results still get half of the room.
pub fn clip_fresh(draft: &mut Draft, reserved: Size) {
    let is_fresh = |&place: &Place| draft.priorities[place] >= Priority::Fresh && draft.entries()[place].is_rewritable;
    let mut places: Vec<_> = draft.places().filter(is_fresh).collect();
    let room = room_for(draft, &places, reserved);
    if !size_of(draft, &places).exceeds(room) {
        return;
    }
    let spared = recalls_that_fit(draft, &places, room);
    let room = room - size_of(draft, &spared);
    places.retain(|place| !spared.contains(place));

    let mut bytes = text_length(&draft.situation, &places, room);
    loop {
        clip_texts(draft, &places, bytes);
        drop_oldest_media(draft, &places, bytes, room);
        // The estimate can fall short: the ends of a text can be denser than its middle, and many stubs add up.
        if bytes == 0 || !size_of(draft, &places).exceeds_in_volume(room) {
            return;
        }
        bytes /= 2;
    }
}

fn size_of(draft: &Draft, places: &[Place]) -> Size {
    places.iter().map(|&place| draft.size_after(place)).sum()
}

/// How large the entries at `places` may be together.
fn room_for(draft: &Draft, places: &[Place], reserved: Size) -> Size {
    let (exact, immovable) = (draft.situation.room.exact, draft.immovable_size());
    let left = exact - immovable;
    if immovable.exceeds_in_volume(exact) {
        // A limit that cannot be met is no reason to blind the model.
        Size { images: left.images, ..draft.situation.room.whole.scaled(draft.situation.policy.clip_share) }
    } else if places.iter().all(|&place| draft.priorities[place] == Priority::Essential) {
        // What the user attached does not give way to the digest.
        left
    } else {
        (left - reserved).zip(left.scaled(0.5), usize::max)
    }
}

/// The model asked for exactly these texts, so some whole serve it better than the ends of all. The first come first.
fn recalls_that_fit(draft: &Draft, places: &[Place], room: Size) -> Vec<Place> {
    let Situation { past, settings, .. } = draft.situation;
    let mut left = Size { images: room.images, ..room.scaled(RECALL_SHARE) };
    for &place in places {
        // What the user attached does not give way to a recall, and any other result needs room for a stub.
        left -= if draft.priorities[place] == Priority::Essential { draft.size_after(place) } else { IMAGE_STUB };
    }
    let mut fitting = Vec::new();
    for &place in places {
        let size = draft.size_after(place);
        if settings.is_answer_of_recall(past, draft.entries()[place].item) && !size.exceeds(left) {
            left -= size;
            fitting.push(place);
        }
    }
    fitting
}

/// The length in bytes to cut each text to.
fn text_length(situation: &Situation, places: &[Place], room: Size) -> usize {
    let parts = || places.iter().map(|&place| situation.part(place));
    let size_at = |bytes: usize| -> Size {
        parts().map(|part| part.text_size.scaled((bytes as f64 / part.text.len().max(1) as f64).min(1.0))).sum()
    };
    let mut bytes = parts().map(|part| part.text.len()).max().unwrap_or(0);
    if size_at(bytes).exceeds(room.scaled(WHOLE_TEXT_SHARE)) {
        while bytes > 0 && size_at(bytes).exceeds(room.scaled(situation.policy.clip_share)) {
            bytes = bytes / 8 * 7;
        }
    }
    bytes
}

fn clipped(situation: &Situation, place: Place, bytes: usize, media_gone: usize) -> Rc<Rewrite> {
    Rc::new(situation.past.clip(situation.layout.entries[place].item, bytes, media_gone, situation.originals))
}

fn clip_texts(draft: &mut Draft, places: &[Place], bytes: usize) {
    for &place in places {
        let entry = &draft.entries()[place];
        draft.actions[place] = Action::Keep;
        if draft.situation.part(place).text.len() > bytes {
            let rewrite = clipped(&draft.situation, place, bytes, entry.media_gone());
            // The line on what was cut can be longer than what was cut.
            if rewrite.size.tokens < entry.size.tokens {
                draft.actions[place] = Action::Clip(rewrite);
            }
        }
    }
}

fn drop_oldest_media(draft: &mut Draft, places: &[Place], bytes: usize, room: Size) {
    let mut size = size_of(draft, places);
    for &place in places {
        if !size.exceeds(room) {
            return;
        }
        let media = &draft.situation.part(place).media;
        let already_gone = draft.entries()[place].media_gone();
        let mut gone = already_gone;
        let mut size_without = size + IMAGE_STUB;
        while gone < media.len() && size_without.exceeds(room) {
            size_without -= media[gone].0.size();
            gone += 1;
        }
        if gone > already_gone {
            size -= draft.size_after(place);
            draft.actions[place] = Action::Clip(clipped(&draft.situation, place, bytes, gone));
            size += draft.size_after(place);
        }
    }
}
