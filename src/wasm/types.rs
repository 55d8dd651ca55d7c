//! The TypeScript types that tsify cannot derive, because their Rust types read or write themselves by hand.

use wasm_bindgen::prelude::*;

#[wasm_bindgen(typescript_custom_section)]
const TYPES: &str = r#"
export type Value = unknown;

export type Text = string;

export type Path = (string | number)[];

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

export type Notes = Readonly<Record<string, string | undefined>>;

/** `true` if the recall tool is offered as `recall_history`, or its name. */
export type RecallOffer = boolean | string;

/** An id such as `"claude-opus-4-5"`, pi's model object, or a profile. */
export type Model = string | PiModel | ModelOverrides;

/** What is read of pi's own model object. */
export interface PiModel {
    id: string;
    api?: string;
    provider?: string;
    contextWindow?: number | null;
    cost?: Partial<ModelCost>;
}
"#;
