//! The TypeScript types that tsify cannot derive, because their Rust types read or write themselves by hand.

use wasm_bindgen::prelude::*;

#[wasm_bindgen(typescript_custom_section)]
const TYPES: &str = r#"
export type Value = unknown;

export type Text = string;

export type Path = (string | number)[];

export type MaxTokens = number;

export type ToolName = string;

export type ToolKinds = Readonly<Record<string, ToolKind>>;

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
