// Serves the page on this machine, and answers its requests as Anthropic would, with a scripted model.
import { once } from "node:events";
import { readFile } from "node:fs/promises";
import { createServer, type IncomingMessage, type ServerResponse } from "node:http";
import { json } from "node:stream/consumers";
import { setTimeout } from "node:timers/promises";
import { fileURLToPath } from "node:url";
import { build } from "esbuild";
import { anthropic } from "../stand-in/anthropic.ts";
import { chatReply } from "../stand-in/chat-model.ts";

/** A model that answered at once would leave nothing to watch. */
const THINKING_MS = 100;

const pathOf = (name: string): string => fileURLToPath(new URL(name, import.meta.url));
// Secateur needs no plugin and no `init` call: a bundler takes the build that has the wasm inside it.
const bundle = await build({ entryPoints: [pathOf("main.ts")], bundle: true, format: "esm", write: false });
const files = new Map([
	["/", { type: "text/html", body: await readFile(pathOf("index.html"), "utf8") }],
	["/style.css", { type: "text/css", body: await readFile(pathOf("style.css"), "utf8") }],
	["/main.js", { type: "text/javascript", body: bundle.outputFiles[0]?.text }],
]);

async function answer(request: IncomingMessage, response: ServerResponse): Promise<void> {
	try {
		const { events = [] } = anthropic(Object(await json(request)), request.headers, chatReply);
		await setTimeout(THINKING_MS);
		const stream = events.map((event) => `event: ${event.type}\ndata: ${JSON.stringify(event)}\n\n`);
		response.writeHead(200, { "content-type": "text/event-stream" }).end(stream.join(""));
	} catch (refusal) {
		const error = { type: "invalid_request_error", message: String(refusal) };
		response.writeHead(400, { "content-type": "application/json" }).end(JSON.stringify({ type: "error", error }));
	}
}

const server = createServer((request, response) => {
	const [path = ""] = String(request.url).split("?");
	const file = files.get(path);
	if (path === "/v1/messages") answer(request, response);
	else if (file) response.writeHead(200, { "content-type": `${file.type}; charset=utf-8` }).end(file.body);
	else response.writeHead(404).end();
});
await once(server.listen(Number(process.argv[2] ?? 8000), "127.0.0.1"), "listening");
console.log(`http://127.0.0.1:${Object(server.address()).port}/`);
