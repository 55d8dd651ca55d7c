//! Reads what ties a message to others: compaction blocks, updates, programs, citations and their sources.
//!
//! The AI SDK and LangChain carry these for Anthropic and OpenAI in spellings of their own, so one reader serves all.

use rustc_hash::FxHashSet;

use crate::formats::{Format, bedrock_converse, langchain};
use crate::transcript::{Citations, Compaction, Links, Sources, Update};
use crate::value::{KeyList, Path, Value};

pub const KEYS: KeyList = KeyList {
    structure: &[
        "caller",
        "tool_id",
        "toolId",
        "caller_id",
        "callerId",
        "citations",
        "annotations",
        "document_index",
        "search_result_index",
        "clear_at",
        "clearAt",
        "providerOptions",
        "anthropic",
        "kind",
        "signature",
        "encrypted_content",
        "source",
        "mediaType",
        "mimeType",
        "mime_type",
        "openai",
        "azure",
        "reasoningEffortUpdate",
        "textFormatUpdate",
        "additionalTools",
        "providerData",
        "reasoning",
    ],
    data: &["output"],
};

pub fn read(format: Format, message: &Value) -> Links {
    let mut links = Links { update: update_in(format, message), ..Links::default() };
    let content = match format {
        Format::Anthropic | Format::AiSdk => Path::to("content"),
        Format::LangChain => langchain::content_path(message),
        Format::BedrockConverse => return bedrock_converse::links(message),
        Format::OpenAiResponses | Format::OpenAiAgents => {
            links.compaction = (message.str("type") == "compaction").then_some(Compaction::Unsigned);
            links.programs.extend(program_of(message));
            return links;
        }
        _ => return links,
    };
    let blocks = content.follow(message).elements();
    let mut own_pages = None;
    for (index, block) in blocks.iter().enumerate() {
        let native = langchain::unwrapped(block);
        links.compaction = links.compaction.or(compaction_in(native));
        links.programs.extend(program_of(native));
        count_sources(native, &mut links.sources);
        if let Some((path, citations)) = citations_in(block, &content, index) {
            let needs = sources_needed(citations, own_pages.get_or_insert_with(|| pages_found_in(blocks)));
            links.citations.push(Citations { path, needs });
        }
    }
    links.programs.dedup();
    links
}

fn update_in(format: Format, message: &Value) -> Option<Update> {
    let native = |item: &Value, is_alone| {
        let is_update = item.str("type") == "configuration_update";
        is_update.then(|| Update { sets_effort: item.has("reasoning"), sets_text_format: item.has("text"), is_alone })
    };
    match format {
        Format::OpenAiResponses => native(message, true),
        Format::OpenAiAgents => native(message.get("providerData"), true),
        // LangChain sends such a block as an item before its message.
        Format::LangChain => {
            let blocks = langchain::content_path(message).follow(message).elements();
            blocks.iter().find_map(|block| native(langchain::unwrapped(block), blocks.len() == 1))
        }
        Format::AiSdk if message.str("role") == "system" => {
            let options = message.get("providerOptions").first_of(&["openai", "azure"]);
            let (sets_effort, sets_text_format) =
                (options.has("reasoningEffortUpdate"), options.has("textFormatUpdate"));
            let is_alone = !options.has("additionalTools");
            (sets_effort || sets_text_format).then_some(Update { sets_effort, sets_text_format, is_alone })
        }
        _ => None,
    }
}

fn anthropic_options(value: &Value) -> &Value {
    value.get("providerOptions").get("anthropic")
}

/// A block with no summary is a compaction that failed, and the provider passes over it.
fn compaction_in(block: &Value) -> Option<Compaction> {
    let fields = match block.str("type") {
        "compaction" if !block.first_of(&["content", "encrypted_content"]).is_null() => block,
        "text" if anthropic_options(block).str("type") == "compaction" && !block.str("text").is_empty() => {
            anthropic_options(block)
        }
        "custom" if block.str("kind").ends_with(".compaction") => anthropic_options(block),
        _ => return None,
    };
    Some(if fields.str("signature").is_empty() { Compaction::Unsigned } else { Compaction::Signed })
}

fn program_of(call: &Value) -> Option<u64> {
    let in_options = call.get("providerOptions").entries().iter().map(|(_, options)| options);
    let caller = [call].into_iter().chain(in_options).map(|it| it.get("caller")).find(|caller| caller.is_object())?;
    caller.first_of(&["tool_id", "toolId", "caller_id", "callerId"]).as_str().map(Links::program)
}

fn count_sources(block: &Value, sources: &mut Sources) {
    let is_image =
        || block.first_of(&["mediaType", "mimeType", "mime_type"]).as_str().unwrap_or("").starts_with("image");
    let inner = match block.str("type") {
        "document" | "text-plain" => return sources.documents += 1,
        "search_result" => return sources.search_results += 1,
        "web_search_tool_result" => return sources.web_searches += 1,
        kind if kind.starts_with("file") => return sources.documents += usize::from(!is_image()),
        "tool-result" => {
            // The AI SDK has the results of Claude's own tools as JSON.
            let value = block.get("output").get("value");
            sources.web_searches +=
                usize::from(value.elements().iter().any(|it| it.str("type") == "web_search_result"));
            value
        }
        _ => block.get("content"),
    };
    if inner.is_object() {
        count_sources(inner, sources);
    }
    inner.elements().iter().for_each(|block| count_sources(block, sources));
}

fn citations_in<'a>(block: &'a Value, content: &Path, index: usize) -> Option<(Path, &'a [Value])> {
    let list = |value: &'a Value, key| Some(value.get(key).elements()).filter(|list| !list.is_empty());
    if let Some(citations) = list(block, "citations") {
        return Some((content.index(index).key("citations"), citations));
    }
    if let Some(citations) = list(anthropic_options(block), "citations") {
        return Some((content.index(index).key("providerOptions").key("anthropic").key("citations"), citations));
    }
    list(block, "annotations").map(|citations| (content.index(index).key("annotations"), citations))
}

/// The addresses that the message's own web searches found. A citation of those needs nothing of another message.
fn pages_found_in(blocks: &[Value]) -> FxHashSet<&str> {
    let blocks = blocks.iter().map(langchain::unwrapped);
    let results = blocks.flat_map(|block| [block.get("content"), block.get("output").get("value")]);
    results.flat_map(Value::elements).filter_map(|page| page.get("url").as_str()).collect()
}

fn sources_needed(citations: &[Value], own_pages: &FxHashSet<&str>) -> Sources {
    let mut needs = Sources::default();
    for citation in citations {
        let count_up_to = |key| (citation.get(key).as_number().unwrap_or(0.0) as usize).saturating_add(1);
        // LangChain's standard citation has its kind in `source`.
        let kind = if citation.str("type") == "citation" { citation.str("source") } else { citation.str("type") };
        match kind {
            "char_location" | "page_location" | "content_block_location" | "char" | "page" | "block" => {
                needs.documents = needs.documents.max(count_up_to("document_index"));
            }
            "search_result_location" | "search" => {
                needs.search_results = needs.search_results.max(count_up_to("search_result_index"));
            }
            "web_search_result_location" if !own_pages.contains(citation.str("url")) => needs.web_searches = 1,
            _ => {}
        }
    }
    needs
}
