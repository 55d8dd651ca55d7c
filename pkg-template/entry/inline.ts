// For browsers, bundlers and Bun: carries the wasm as text, since no way of naming a file works in all of them.
// It compiles synchronously, which Chromium has allowed on a page's main thread, up to 8 MB, since mid-2023.

import base64 from "generated:wasm-base64";
import { provide } from "../core/engine.ts";

provide(() => {
	const binary = atob(base64);
	const bytes = new Uint8Array(binary.length);
	for (let index = 0; index < bytes.length; index++) bytes[index] = binary.charCodeAt(index);
	return new WebAssembly.Module(bytes);
});

export * from "../core/index.ts";
