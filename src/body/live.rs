//! What a running conversation's body tells a proxy, which has no host to ask: the times, and the tools on offer.

use super::{Body, tools_of};
use crate::conventions::{RecallOffer, ToolName};
use crate::history::PruneOptions;
use crate::request::Observed;
use crate::transcript::time_in_ms;
use crate::value::{Value, members};

/// The key of the field in which Codex keeps an item's time.
const METADATA_KEY: &str = r#""internal_chat_message_metadata_passthrough":"#;

/// Fills in what neither the options nor the host have said.
pub fn add_to(options: &mut PruneOptions, body: &Body, host: &Observed) {
    if options.time_of.is_empty() {
        options.time_of = body.messages().map(time_of).collect();
    }
    if host.tool_names.is_none() && options.recall != RecallOffer::NotOffered {
        options.recall = recall_name(body, &options.recall).map_or(RecallOffer::NotOffered, RecallOffer::OfferedAs);
    }
}

/// The field comes last, so only the item's end is parsed. That is an object only if the key is the item's own.
fn time_of(item: &str) -> Option<f64> {
    let end = format!("{{{}", &item[item.rfind(METADATA_KEY)?..]);
    let metadata = members(&end, 0..end.len()).ok()?.into_iter().next()?;
    time_in_ms(Value::from_valid_json(&end[metadata.value]).get("create_time"))
}

/// The name under which the model sees the recall tool. A host may have given it a prefix.
fn recall_name(body: &Body, offer: &RecallOffer) -> Option<ToolName> {
    let adds_tools = |&index: &usize| body.field_of(index, "type").as_str() == Some("additional_tools");
    let mut added = (0..body.messages.len()).filter(adds_tools).map(|index| body.field_of(index, "tools"));
    name_among(tools_of(&body.fields), offer).or_else(|| added.find_map(|tools| name_among(&tools, offer)))
}

/// A namespace has its own `tools`.
fn name_among(tools: &Value, offer: &RecallOffer) -> Option<ToolName> {
    tools.elements().iter().find_map(|tool| match tool.str("name") {
        name if offer.names(name) => ToolName::new(name),
        _ => name_among(tool.get("tools"), offer),
    })
}
