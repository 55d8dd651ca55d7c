// Reads the usage from a copy of a reply's stream. Nothing here can delay or change the reply.

import type { IncomingMessage } from "node:http";
import { PassThrough, type Transform } from "node:stream";
import { createGunzip } from "node:zlib";
import { type Usage, usageFromTotal } from "../host/events.ts";
import { fieldsOf } from "../host/fields.ts";
import { createEventParser, ZstdDecoder } from "./libraries.ts";

const LAST_EVENT = /"response\.(completed|incomplete)"/;

/** Resolves when the reply has ended, in whatever way. */
export async function usageIn(reply: IncomingMessage): Promise<Usage | undefined> {
	let usage: Usage | undefined;
	const events = createEventParser({
		onEvent({ data }) {
			if (LAST_EVENT.test(data)) usage = usageOf(JSON.parse(data));
		},
	});
	const copy = decoderFor(reply.headers["content-encoding"]).setEncoding("utf8");
	reply.on("data", (chunk) => copy.destroyed || copy.write(chunk)).on("close", () => copy.destroyed || copy.end());
	try {
		for await (const text of copy) events.feed(text);
	} catch {
		// Codex hangs up after the last event, which can leave a packed stream without its end.
	}
	return usage;
}

function usageOf(event: unknown): Usage {
	const { usage } = fieldsOf(fieldsOf(event).response);
	const { input_tokens: input, output_tokens: output, input_tokens_details: details } = fieldsOf(usage);
	const { cached_tokens: cacheRead, cache_write_tokens: cacheWrite } = fieldsOf(details);
	return usageFromTotal({ input, output, cacheRead, cacheWrite });
}

/** Codex accepts these two encodings. */
function decoderFor(encoding: string | undefined): Transform {
	if (encoding === "gzip") return createGunzip();
	if (encoding !== "zstd") return new PassThrough();
	const zstd = new ZstdDecoder((bytes) => stream.push(bytes.slice()));
	const stream = new PassThrough({
		transform(chunk, _, done) {
			try {
				zstd.push(chunk);
				done();
			} catch (error) {
				done(error as Error);
			}
		},
	});
	return stream;
}
