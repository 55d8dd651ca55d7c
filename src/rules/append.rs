//! Append, don't edit: a change is told in a new message, so the cached prefix stays as it is.

use crate::error::Result;
use crate::formats::{self, Detected, Format};
use crate::history::{FormatOptions, Output, join_neighbours};
use crate::text::escape_tags;
use crate::transcript::Role;
use crate::value::{Text, Value, object};

const TAG: &str = "context_update";

/// The message to append. Plain items get the description as it is; a format gets it escaped.
/// A `Joined` one holds the last message too, and takes its place.
pub fn update(history: &[Value], description: &Text, options: &FormatOptions) -> Result<Output> {
    let Some(detected) = format_beyond_items(history, options.format)? else {
        let (opening, closing) = (format!("<{TAG}>"), format!("</{TAG}>"));
        return Ok(plain_notice(Text::join(
            &[opening.as_str().into(), description.clone(), closing.as_str().into()],
            "",
        )));
    };
    let notice = notice(&detected, history, &format!("<{TAG}>{}</{TAG}>", escape_tags(description, &[TAG])));
    let Some(last) = history.len().checked_sub(1).filter(|_| detected.format.joins_neighbours()) else {
        return Ok(notice);
    };
    let mut outputs = vec![Output::Original(last), notice.clone()];
    join_neighbours(&mut outputs, history);
    Ok(outputs.pop().unwrap_or(notice))
}

/// The format that was named or that the history plainly has. `None` leaves a rule to its own plain items.
pub(super) fn format_beyond_items(history: &[Value], named: Option<Format>) -> Result<Option<Detected>> {
    let is_item = |item: &Value| item.get("content").as_text().is_some() && item.has("type") && item.has("role");
    if named.is_none() && history.iter().all(is_item) {
        return Ok(None);
    }
    let detected = formats::detect(history, named)?;
    if let Some(doubt) = detected.doubt {
        return Err(doubt);
    }
    let has_blocks = history.iter().any(|message| message.get("content").is_array());
    let is_items = named.is_none() && (detected.format == Format::Items || (detected.is_plain && !has_blocks));
    Ok((!is_items).then_some(detected))
}

/// A notice among plain items. It keeps every code unit of its text.
pub(super) fn plain_notice(content: Text) -> Output {
    Output::New { message: object! { "role": "developer", "type": "message", "content": content }, like: None }
}

/// A notice in the format's own way, modelled on the history's first user turn.
pub(super) fn notice(detected: &Detected, history: &[Value], text: &str) -> Output {
    let is_user = |value: &Value| detected.format.read(value, 0).is_ok_and(|it| it.role == Role::User);
    let like = history.iter().position(is_user);
    Output::New { message: detected.notice(text, like.map_or(&Value::Null, |like| &history[like])), like }
}
