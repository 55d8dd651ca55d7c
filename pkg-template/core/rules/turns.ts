// For a format whose roles must alternate, so that a summary shares a message with its neighbours.

import { materialise } from "../bridge/patch.ts";
import { keysFor, messageTape } from "../bridge/tape.ts";
import { run } from "../engine.ts";

export function summariesApart<M>(history: readonly M[]): M[] {
	const outputs = run((wasm) => wasm.summariesApart(messageTape(history, keysFor(wasm, "message"))));
	return outputs.map((output) => materialise(output, history));
}

export function neighboursJoined<M>(history: readonly M[]): M[] {
	const outputs = run((wasm) => wasm.neighboursJoined(messageTape(history, keysFor(wasm, "message"))));
	return outputs.map((output) => materialise(output, history));
}
