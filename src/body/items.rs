//! What a running conversation's body tells a proxy, which has no host to ask: the times, and the tools on offer.

use super::{Body, tools_of};
use crate::conventions::{RecallOffer, ToolName};
use crate::history::PruneOptions;
use crate::request::Observed;
use crate::transcript::time_in_ms;
use crate::value::{Member, Value, members};

/// Where Codex keeps an item's time.
const METADATA: &str = "internal_chat_message_metadata_passthrough";

/// The items of a body for the Responses API, each cut into its fields.
pub struct Items<'a> {
    pub body: &'a Body,
    fields: Vec<Vec<Member>>,
}

impl<'a> Items<'a> {
    pub fn of(body: &'a Body) -> Self {
        let fields = body.messages.iter().map(|place| members(&body.json, place.clone()).unwrap_or_default());
        Self { body, fields: fields.collect() }
    }

    /// Parses one field of the item at `index`. A missing one is `Null`.
    pub fn field(&self, index: usize, key: &str) -> Value {
        let field = self.fields[index].iter().find(|field| field.key == key);
        field.map_or(Value::Null, |field| Value::from_valid_json(self.body.text(&field.value)))
    }

    /// Fills in what neither the options nor the host have said.
    pub fn add_to(&self, options: &mut PruneOptions, host: &Observed) {
        if options.time_of.is_empty() {
            let time_of = |index| time_in_ms(self.field(index, METADATA).get("create_time"));
            options.time_of = (0..self.fields.len()).map(time_of).collect();
        }
        if host.tool_names.is_none() && options.recall != RecallOffer::NotOffered {
            options.recall = self.recall_name(&options.recall).map_or(RecallOffer::NotOffered, RecallOffer::OfferedAs);
        }
    }

    /// The name under which the model sees the recall tool. A host may have given it a prefix.
    fn recall_name(&self, offer: &RecallOffer) -> Option<ToolName> {
        let adds_tools = |&index: &usize| self.field(index, "type").as_str() == Some("additional_tools");
        let mut added = (0..self.fields.len()).filter(adds_tools).map(|index| self.field(index, "tools"));
        name_among(tools_of(&self.body.fields), offer).or_else(|| added.find_map(|tools| name_among(&tools, offer)))
    }
}

/// A namespace has its own `tools`.
fn name_among(tools: &Value, offer: &RecallOffer) -> Option<ToolName> {
    tools.elements().iter().find_map(|tool| match tool.str("name") {
        name if offer.names(name) => ToolName::new(name),
        _ => name_among(tool.get("tools"), offer),
    })
}
