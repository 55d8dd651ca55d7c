//! The TypeScript types that tsify cannot derive, because their Rust types read or write themselves by hand.

use wasm_bindgen::prelude::*;

#[wasm_bindgen(typescript_custom_section)]
const TYPES: &str = r#"
export type Value = unknown;

/** A string, exactly as the history has it. */
export type Text = string;

export type Path = (string | number)[];

/** A number of tokens, from 100. */
export type MaxTokens = number;

export type ToolName = string;

/** For each tool, by its exact name, its kind or your whole policy for it. */
export type ToolPolicies = Readonly<Record<string, ToolKind | ToolPolicy>>;

/** What a tool's `outcome` function is asked about. */
export interface ToolResult {
    /** The call's arguments. Where they are no object, as with a free-form tool, they are under `input`. */
    args: Record<string, unknown>;
    /** All the text of the result. */
    text: string;
    /** Whether the message marks the result as an error. Not every format can. */
    isError: boolean;
}

/** Your own texts for a digest, by name. */
export type Sections = Readonly<Record<string, string | undefined>>;

/** What a model wrote in answer to each `noteRequest`, under that request's key. */
export type Notes = Readonly<Record<string, string | undefined>>;

/** `true` if the recall tool is offered as `recall_history`, or its name. */
export type RecallOffer = boolean | string;

/** An id such as `"claude-opus-4-5"`, pi's model object, or a profile. */
export type Model = string | PiModel | ModelOverrides;

/** pi's own model object. Its values win, and the built-in table supplies what it lacks. */
export interface PiModel {
    /** The model's id, such as `"claude-opus-4-5"`. */
    id: string;
    /** The API that pi reaches it by, such as `"anthropic-messages"`. */
    api?: string;
    /** The name of its provider in pi. */
    provider?: string;
    /** The most tokens that a request may hold, or `null` if that is unknown. */
    contextWindow?: number | null;
    /** Its prices, in dollars per million tokens. */
    cost?: Partial<ModelCost>;
}
"#;
