//! A chapter marks what the request still holds. When chapters are joined, most of those marks are out of date.

use crate::digest::line::{Content, Line, Topic};
use crate::digest::quote::{ALSO_SENT, Echo, QuoteKind};

/// Puts each message that was folded late in the place that was marked for it, and unmarks what is past: the
/// lines before the last ask, but for the `newest`, which the last chapter has only just marked.
pub fn settled(lines: Vec<Line>, newest: usize) -> Vec<Line> {
    let mut settled: Vec<Line> = Vec::with_capacity(lines.len());
    for mut line in lines {
        let (id, mut place) = (line.id(), None);
        if let Content::Quote(quote) = &mut line.content
            && quote.echo == Echo::FurtherUp
        {
            place = settled.iter().rposition(|mark| mark.topic == Topic::Permanent && mark.id() == id);
            quote.echo = if place.is_some() { Echo::None } else { Echo::FurtherUp };
        }
        match place {
            Some(place) => settled[place] = line,
            None => settled.push(line),
        }
    }
    let last_ask = settled.iter().rposition(|line| line.kind() == Some(QuoteKind::User)).unwrap_or(0);
    let mark = format!(" ({ALSO_SENT})");
    let past = last_ask.min(settled.len().saturating_sub(newest));
    for line in &mut settled[..past] {
        match &mut line.content {
            Content::Quote(quote) if quote.echo == Echo::AlsoSent && line.topic == Topic::User => {
                quote.echo = Echo::None
            }
            Content::Record { text, .. } if text.contains(&mark) => *text = text.replace(&mark, "").into(),
            _ => {}
        }
    }
    settled
}
