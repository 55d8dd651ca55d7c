import { once } from "node:events";
import { createServer } from "node:http";
import { json } from "node:stream/consumers";
import { createAnthropic } from "@ai-sdk/anthropic";
import { createOpenAI } from "@ai-sdk/openai";
import { apiKey } from "../support/wire.mjs";

/** Stands in for Vercel's AI Gateway, which is sent the SDK's own call: it hands that to the vendor's package. */
export async function startGateway(baseURL) {
	const vendors = { anthropic: createAnthropic({ baseURL, apiKey }), openai: createOpenAI({ baseURL, apiKey }) };
	const server = createServer(async (request, response) => {
		const [vendor, id] = request.headers["ai-language-model-id"].split("/");
		try {
			const { content, finishReason, usage, warnings } = await vendors[vendor](id).doGenerate(await json(request));
			response.end(JSON.stringify({ content, finishReason, usage, warnings }));
		} catch (error) {
			response.writeHead(400).end(JSON.stringify({ error: { message: error.message } }));
		}
	});
	server.on("connection", (socket) => socket.unref());
	await once(server.listen(0, "127.0.0.1").unref(), "listening");
	return `http://127.0.0.1:${server.address().port}`;
}
