//! Only declared keys cross from JS, so a key that a format reads without declaring it would silently be missing.

use std::collections::BTreeSet;
use std::rc::Rc;

use crate::formats::markers::{Marker, MarkerStyle};
use crate::formats::{Format, ai_sdk, chat_reasoning, content, links, markers, samples, validate};
use crate::models::Family;
use crate::transcript::{Clock, Transcript};
use crate::value::{Value, probe};

/// One model of each vendor that has rules of its own.
const MODELS: [&str; 5] = ["claude-opus-4-5", "gpt-5", "gemini-3-pro", "deepseek-reasoner", "kimi-k2"];
const STYLES: [MarkerStyle; 4] =
    [MarkerStyle::Anthropic, MarkerStyle::Bedrock, MarkerStyle::OpenAi, MarkerStyle::Unknown];

/// Runs everything in the format that looks at a message.
fn exercise(format: Format, messages: &[Value]) {
    let mut views = Vec::new();
    for (index, message) in messages.iter().enumerate() {
        format.dialect().clue(message);
        format.dialect().user_message("text", message);
        format.dialect().notice("text", message);
        for style in STYLES {
            format.mark(message, &Marker { style, ttl: Value::Null });
        }
        if format == Format::AiSdk {
            ai_sdk::is_ui_message(message);
        }
        views.push(Rc::new(format.read(message, index).unwrap()));
    }
    let transcript = Transcript::new(&views, &Clock::default());
    for model in MODELS {
        validate(format, messages, &transcript, Family::of(model), None);
    }
}

/// Gathers the objects that arrive with only their declared keys, which are those outside every data key.
fn collect_structure(value: &Value, data_keys: &[&str], objects: &mut BTreeSet<*const Value>) {
    if value.is_object() {
        objects.insert(value);
    }
    for element in value.elements() {
        collect_structure(element, data_keys, objects);
    }
    for (key, field) in value.entries() {
        if !data_keys.contains(&&**key) {
            collect_structure(field, data_keys, objects);
        }
    }
}

/// The keys that the format asks of the structure of its sample.
fn keys_asked(format: Format) -> BTreeSet<String> {
    let messages = samples::of(format);
    let [own, blocks] = format.key_lists();
    let data_keys = [own.data, blocks.data, content::KEYS.data, markers::KEYS.data].concat();
    let mut structure = BTreeSet::new();
    for message in &messages {
        collect_structure(message, &data_keys, &mut structure);
    }
    let lookups = probe::lookups_during(|| exercise(format, &messages));
    lookups.into_iter().filter(|lookup| structure.contains(&lookup.object)).map(|lookup| lookup.key).collect()
}

#[test]
fn a_format_declares_every_key_that_it_reads() {
    let mut undeclared = Vec::new();
    for format in Format::ALL {
        let [own, blocks] = format.key_lists();
        let lists = [own, blocks, content::KEYS, markers::KEYS, links::KEYS, chat_reasoning::KEYS];
        let declared = lists.map(|list| [list.structure, list.data].concat()).concat();
        for key in keys_asked(format) {
            if !declared.contains(&key.as_str()) {
                undeclared.push((format.name(), key));
            }
        }
    }
    assert_eq!(undeclared, [], "add these keys to the format's `keys()`");
}

/// The test above sees only the branches that a sample reaches, so this one keeps the samples in step with the lists.
#[test]
fn a_sample_leads_its_format_to_every_key_that_it_declares() {
    let mut unreached = Vec::new();
    for format in Format::ALL {
        let asked = keys_asked(format);
        let [own, blocks] = format.key_lists();
        for key in [own.structure, own.data, blocks.structure, blocks.data].concat() {
            if !asked.contains(key) {
                unreached.push((format.name(), key));
            }
        }
    }
    // These are declared, but the format's own code never asks for them.
    let only_carried = [("openai-responses", "tools"), ("opencode", "providerID")];
    assert_eq!(unreached, only_carried, "add a message to `samples.rs` that makes the format read these keys");
}
