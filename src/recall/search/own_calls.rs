//! Tells the recall tool's own calls and answers, which would match every search that is tried again.
//!
//! The caller can give the tool any name, and a host can change it further. So it is also known by what it does.

use super::NO_MATCH;
use super::letters::fold;
use super::listing::HEADING;
use crate::conventions::RecallOffer;
use crate::recall::answer::NO_SUCH_PAGE;
use crate::recall::original::Original;
use crate::transcript::{PartKind, RecallId};

/// How an answer to a query opens.
const OPENINGS: [&str; 3] = [HEADING, NO_MATCH, NO_SUCH_PAGE];
/// What the first line of an answer held in earlier releases. Those answers stand in stored sessions.
const EARLIER_HEADING: &str = ", newest first. Ask by id for the whole text.";

/// `query` is the search that is being answered.
pub fn is_own(original: Original, query: &str) -> bool {
    let call = original.call().unwrap_or(original);
    if call.part().kind != PartKind::Call {
        return false;
    }
    let tool = &call.part().tool;
    let (its_id, its_query) = (tool.arguments.str("id").trim(), tool.arguments.str("query").trim());
    if RecallOffer::Offered.names(&tool.name) || is_recall_id(its_id) {
        return true;
    }
    match call.result() {
        _ if its_query.is_empty() => false,
        Some(result) => is_answer(&result.part().text),
        // Several searches can be made at once.
        None => its_query == query || tool.arguments.entries().len() == 1,
    }
}

/// The earlier calls and answers that hold all the query's words. They are never shown, but an app that deletes must know.
pub fn holding<'a>(own: Vec<Original<'a>>, query: &str) -> impl Iterator<Item = Original<'a>> {
    let query = fold(query);
    let words: Vec<String> = query.split(|it: char| !it.is_alphanumeric()).map(String::from).collect();
    let has_words = words.iter().any(|word| !word.is_empty());
    let answered = own.into_iter().filter(|original| original.transcript.items[original.item].partner.is_some());
    answered.filter(move |original| {
        let text = fold(&original.text());
        if has_words { words.iter().all(|word| text.contains(word)) } else { text.contains(&query) }
    })
}

fn is_recall_id(id: &str) -> bool {
    RecallId::parse(id).is_some_and(|parsed| id.starts_with(&parsed.to_string()))
}

/// A host may hand the model the whole result as JSON, in place of its text.
fn is_answer(text: &str) -> bool {
    let wrapped = text.strip_prefix("{\"found\":").and_then(|rest| rest.split_once("\"text\":\""));
    let text = wrapped.map_or(text, |(_, text)| text);
    OPENINGS.iter().any(|opening| text.starts_with(opening))
        || text.starts_with("Matches: ") && text.contains(EARLIER_HEADING)
}
