// Stands for `TextEncoder` in the mod's bundle. The host's `encodeInto` takes about 60 times as long as its `encode`,
// and all the history goes through it for each request.

const hosts = new globalThis.TextEncoder();

export class TextEncoder {
	encode(text: string): Uint8Array {
		return hosts.encode(text);
	}

	encodeInto(text: string, into: Uint8Array): { read: number; written: number } {
		const bytes = hosts.encode(text);
		if (bytes.length > into.length) return hosts.encodeInto(text, into);
		into.set(bytes);
		return { read: text.length, written: bytes.length };
	}
}
