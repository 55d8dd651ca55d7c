//! Reads the sources in a message, and the citations that name one by its position in the request.

use crate::transcript::{Citations, Links, Sources};
use crate::value::{Path, Value};

pub fn links(message: &Value) -> Links {
    let mut links = Links::default();
    for (index, block) in message.get("content").elements().iter().enumerate() {
        for source in [block].into_iter().chain(block.get("toolResult").get("content").elements()) {
            links.sources.documents += usize::from(source.has("document"));
            links.sources.search_results += usize::from(source.has("searchResult"));
        }
        let citations = block.get("citationsContent").get("citations").elements();
        if !citations.is_empty() {
            let path = Path::to("content").index(index).key("citationsContent").key("citations");
            links.citations.push(Citations { path, needs: sources_needed(citations) });
        }
    }
    links
}

fn sources_needed(citations: &[Value]) -> Sources {
    let count_up_to = |index: &Value| index.as_number().map_or(0, |index| (index as usize).saturating_add(1));
    let mut needs = Sources::default();
    for location in citations.iter().map(|citation| citation.get("location")) {
        let document = location.first_of(&["documentChar", "documentPage", "documentChunk"]).get("documentIndex");
        let search_result = location.get("searchResultLocation").get("searchResultIndex");
        needs.documents = needs.documents.max(count_up_to(document));
        needs.search_results = needs.search_results.max(count_up_to(search_result));
    }
    needs
}
