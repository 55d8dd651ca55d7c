// The same exports as "secateur", with the wasm left to the caller.

import { load, loadFailure } from "../core/engine.ts";

export * from "../core/index.ts";

/** The bytes of `secateur/secateur.wasm`, or a `WebAssembly.Module` compiled from them. */
export type WasmSource = ArrayBuffer | ArrayBufferView | object;

/** Loads the wasm from its bytes or its compiled module. Call this or `init` once, before you prune. */
export function initSync(source: WasmSource): void {
	try {
		load(source instanceof WebAssembly.Module ? source : new WebAssembly.Module(source as BufferSource));
	} catch (cause) {
		throw loadFailure(cause);
	}
}

/** Like `initSync`, but compiles in the background, and also takes a URL to fetch, a `Response` or a promise. */
export async function init(source: string | WasmSource | PromiseLike<WasmSource>): Promise<void> {
	try {
		load(await compile(await source));
	} catch (cause) {
		throw loadFailure(cause);
	}
}

async function compile(source: string | WasmSource): Promise<WebAssembly.Module> {
	if (typeof source === "string" || source instanceof URL) return compile(await fetch(source));
	if (source instanceof Response) {
		if (!source.ok) throw new Error(`${source.url || "the server"} answered ${source.status}`);
		return compile(await source.arrayBuffer());
	}
	return source instanceof WebAssembly.Module ? source : WebAssembly.compile(source as BufferSource);
}
