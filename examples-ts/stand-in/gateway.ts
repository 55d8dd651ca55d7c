import { once } from "node:events";
import { createServer, type IncomingMessage, type ServerResponse } from "node:http";
import { json } from "node:stream/consumers";
import { createAnthropic } from "@ai-sdk/anthropic";
import { createOpenAI } from "@ai-sdk/openai";

/**
 * Stands in for Vercel's AI Gateway, which is sent the SDK's own call: it hands that to the vendor's package, for the
 * API at `baseURL`. It records the calls, and does not keep the process alive.
 */
export async function startGateway(baseURL: string): Promise<{ url: string; calls: unknown[] }> {
	const settings = { baseURL, apiKey: "not-a-key" };
	const calls: unknown[] = [];
	const relay = async (request: IncomingMessage, response: ServerResponse): Promise<void> => {
		const [vendor, id = ""] = String(request.headers["ai-language-model-id"]).split("/");
		const model = vendor === "openai" ? createOpenAI(settings)(id) : createAnthropic(settings)(id.replace(".", "-"));
		const call = Object(await json(request));
		calls.push(call);
		if (request.headers["ai-language-model-streaming"] !== "true") {
			const { content, finishReason, usage, warnings } = await model.doGenerate(call);
			response.end(JSON.stringify({ content, finishReason, usage, warnings }));
			return;
		}
		const { stream } = await model.doStream(call);
		response.writeHead(200, { "content-type": "text/event-stream" });
		for await (const part of stream) response.write(`data: ${JSON.stringify(part)}\n\n`);
		response.end();
	};
	const server = createServer((request, response) => {
		relay(request, response).catch((error) => {
			if (!response.headersSent) response.writeHead(400);
			response.end(JSON.stringify({ error: { message: String(error) } }));
		});
	});
	server.on("connection", (socket) => socket.unref());
	await once(server.listen(0, "127.0.0.1").unref(), "listening");
	return { url: `http://127.0.0.1:${Object(server.address()).port}`, calls };
}
