// The server's side of `useChat`. It holds nothing of a chat between requests, so any process can take any of them.
import {
	consumeStream,
	convertToModelMessages,
	createGateway,
	createUIMessageStreamResponse,
	generateId,
	isStepCount,
	streamText,
	tool,
	toUIMessageStream,
	type UIMessage,
	wrapLanguageModel,
} from "ai";
import { pruningMiddleware, recallTools } from "secateur/ai-sdk";
import { z } from "zod";
import { instructions, readFile } from "../stand-in/task.ts";
import { loadChat, saveChat } from "./store.ts";
import { telemetry } from "./telemetry.ts";

// With no URL set, this is the `gateway` that `ai` exports.
const gateway = createGateway({ baseURL: process.env.GATEWAY_URL });

const shadow = process.env.SECATEUR_SHADOW === "1";

// One wrapped model serves every user.
const model = wrapLanguageModel({
	// `wrapLanguageModel` takes no string, so `gateway` makes a model of it.
	model: gateway("anthropic/claude-sonnet-4.5"),
	middleware: pruningMiddleware({ shadow, ...telemetry }),
});

const tools = {
	read_file: tool({
		description: "Read a file",
		inputSchema: z.object({ path: z.string() }),
		execute: ({ path }) => readFile(path),
	}),
	...recallTools(),
};

const posted = z.object({ id: z.string().min(1).max(64), text: z.string().min(1) });

/** `userId` comes from your own sign-in. The client posts only its new message. */
export async function handleChat(request: Request, userId: string): Promise<Response> {
	const { data, error } = posted.safeParse(await request.json().catch(() => undefined));
	if (!data) return new Response(z.prettifyError(error), { status: 400 });

	const message: UIMessage = { id: generateId(), role: "user", parts: [{ type: "text", text: data.text }] };
	const messages = [...(await loadChat(userId, data.id)), message];
	const { stream } = streamText({
		model,
		tools,
		// In shadow nothing is set aside, and the requests must be those that the app sent before.
		activeTools: shadow ? ["read_file"] : undefined,
		instructions,
		// With the same `tools`, an earlier recall is sent as it was the first time.
		messages: await convertToModelMessages(messages, { tools, ignoreIncompleteToolCalls: true }),
		// This is the `context` that the listeners get.
		providerOptions: { secateur: { conversationId: data.id, userId } },
		stopWhen: isStepCount(100),
	});
	return createUIMessageStreamResponse({
		stream: toUIMessageStream({
			stream,
			tools,
			originalMessages: messages,
			generateMessageId: generateId,
			// What is stored is the whole chat. Only what the model is sent is pruned.
			onEnd: (chat) => saveChat(userId, data.id, chat.messages),
		}),
		// The reply is stored even if the browser goes away.
		consumeSseStream: consumeStream,
	});
}
