// What `useChat` does in a browser: posts a message, and reads the reply as it streams in.
import { DefaultChatTransport, readUIMessageStream } from "ai";
import { handleChat } from "./route.ts";

export async function say(userId: string, chatId: string, text: string): Promise<string> {
	const transport = new DefaultChatTransport({
		api: "http://localhost/api/chat",
		fetch: (url, init) => handleChat(new Request(url, init), userId),
		prepareSendMessagesRequest: ({ id }) => ({ body: { id, text } }),
	});
	const chat = { chatId, messageId: undefined, messages: [], abortSignal: undefined };
	const stream = await transport.sendMessages({ ...chat, trigger: "submit-message" });
	let answer = "";
	for await (const { parts } of readUIMessageStream({ stream, terminateOnError: true })) {
		answer = parts.map((part) => (part.type === "text" ? part.text : "")).join("");
	}
	return answer;
}
