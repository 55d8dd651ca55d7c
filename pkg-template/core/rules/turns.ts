// For a format whose roles must alternate, so that a summary shares a message with its neighbours.

import { materialise } from "../bridge/patch.ts";
import { keysFor, messageTape } from "../bridge/tape.ts";
import { run } from "../engine.ts";

export function regrouped<M>(history: readonly M[], how: "summariesApart" | "neighboursJoined"): M[] {
	const outputs = run((wasm) => wasm[how](messageTape(history, keysFor(wasm, "message"))));
	return outputs.map((output) => materialise(output, history));
}
